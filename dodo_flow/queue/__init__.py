"""Admits and merges many changes. Each is built by its own engine process, and all share the call slots."""
