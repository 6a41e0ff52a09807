"""`flow doctor`."""
