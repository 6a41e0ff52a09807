"""`flow install`."""
