"""Builds targets: the bridge to doit, and the one path that every agent call takes."""
