"""What `flow fix` does, and what a person can do with a fix that has stopped."""
