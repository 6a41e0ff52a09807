"""`flow watch`."""
