"""`flow check`."""
