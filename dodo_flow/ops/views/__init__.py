"""What flow can tell of changes, as data. Every interface shows these, and nothing here writes."""
