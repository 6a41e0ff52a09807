"""The documents of an iflow cycle, and what they are held to."""
