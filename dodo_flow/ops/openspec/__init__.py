"""The commands that answer as OpenSpec's do."""
