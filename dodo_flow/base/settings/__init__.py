"""The shape of `flow.yaml`, and reading it."""
