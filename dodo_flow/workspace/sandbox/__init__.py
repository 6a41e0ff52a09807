"""Confining agents and checks."""
