"""The rules and generators of the built-in workflows, a file or folder for each. `graph/registry.py` finds them."""
