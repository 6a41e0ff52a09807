"""A GSD `PLAN.md`, and plans in plain Markdown that are laid out like one."""
