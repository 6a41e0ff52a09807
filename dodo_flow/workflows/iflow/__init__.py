"""The iflow workflow: reading, checking and writing the documents of a cycle."""
