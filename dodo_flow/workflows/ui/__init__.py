"""`ui-design.md`, and the interface code that is built from it."""
