"""What `status`, `check`, `why`, `accept` and `repair` do for the main requirements."""
