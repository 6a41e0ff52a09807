"""Talking to the process that owns a run."""
