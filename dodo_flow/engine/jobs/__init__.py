"""The recipe path that every agent call takes, and a `Job` for each kind of work."""
