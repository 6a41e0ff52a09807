"""Coding agents: how each is started, and how its answer is read."""
