"""`flow tui`: a client of the owner that shows its state, and passes keys on as commands."""
