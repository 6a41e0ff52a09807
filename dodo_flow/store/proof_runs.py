"""What this machine last saw when it ran the main requirements' checks.

These notes are in the cache and not in git's folder, so that `flow status` can look for one without asking git.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from dodo_flow.base.user_folders import cache_folder
from dodo_flow.runners.results import TestReport

if TYPE_CHECKING:
    from dodo_flow.store.notes import Notes


class Breach(Struct):
    """Why a requirement's proof did not hold when it was run."""

    reasons: list[str]
    output: str = ""


class Breaches(Struct):
    """The requirements that failed on the code whose key is `code`, by target."""

    code: str
    found: dict[str, Breach]


class Passes(Struct):
    """The checks that passed on the tree whose key is `tree`, each with its runner's report, if it had one."""

    tree: str
    reports: dict[str, TestReport | None]


def proof_notes(root: Path) -> "Notes":
    from dodo_flow.store.notes import Notes

    return Notes(cache_folder(root), "proof")
