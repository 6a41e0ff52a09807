"""make for spec-driven development."""
