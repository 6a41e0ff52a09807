"""What the statements of a test do, as far as their text tells."""

from collections.abc import Iterable
from typing import Literal

# "checks" is whatever may be there to fail, "pretends" is an assertion that cannot, and "prepares" computes a value.
Effect = Literal["checks", "pretends", "prepares"]


def shows_nothing(effects: Iterable[Effect]) -> bool:
    found = set(effects)
    return "checks" not in found and found != {"prepares"}
