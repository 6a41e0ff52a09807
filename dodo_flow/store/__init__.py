"""What flow keeps on disk: the committed lock, and the local folder."""
