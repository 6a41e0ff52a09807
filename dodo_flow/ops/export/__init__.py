"""`flow export`."""
