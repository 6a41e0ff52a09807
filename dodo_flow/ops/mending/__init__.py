"""`flow build proof`: bringing the main specs and their proofs together again."""
