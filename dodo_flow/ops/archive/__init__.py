"""`flow archive`."""
