"""Side effects, which happen only when asked for by name."""
