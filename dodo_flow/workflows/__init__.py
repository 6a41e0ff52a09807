"""The validators, inputs and generators that the built-in workflows name. `graph/registry.py` finds them."""
