"""Moved to `iflow/plan.py`. Goes once tests/iflow imports it from there."""

from dodo_flow.documents.iflow.plan import read_plan, with_more_files

__all__ = ["read_plan", "with_more_files"]
