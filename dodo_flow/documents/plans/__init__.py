"""Plans written for other tools, each read into the one task model."""
