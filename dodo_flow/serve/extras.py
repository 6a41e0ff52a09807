"""The packages that only some users install."""

from dodo_flow.queue.extras import require

__all__ = ["require"]
