"""Workflows, targets and freshness. Decides, and runs nothing."""
