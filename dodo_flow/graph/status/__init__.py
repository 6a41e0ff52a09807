"""Where each target stands, why, and what it needs next."""
