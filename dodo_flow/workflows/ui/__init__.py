"""UI design: checking and previewing `ui-design.md`, and checking the interface code that is built from it."""
