"""The command line: options in, text out, and no logic of its own."""
