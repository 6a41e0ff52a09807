"""The one task model, and the checklists and contracts that tasks are written in."""
