"""Bringing a built change up to its base, and proving that it may be merged."""
