"""`flow team`: views across changes, derived from their files, the local notes and git."""
