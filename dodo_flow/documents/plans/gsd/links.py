"""How a GSD plan stands to the other plans of its project."""

import re
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any

from msgspec import Struct

from dodo_flow.documents.plans.gsd.prose import front_and_body, strings_in

_NUMBER = re.compile(r"(?i)(?<![\w.])(?:(\d{1,9}[a-z]?(?:\.\d{1,9})*)(?:-[a-z][\w-]*?)?-)?(\d{1,9}[a-z]?)(?![\w.]*\w)")
_WITHDRAWN = r"supersed|superced|obsolete|deprecated|abandoned|cancell?ed|withdrawn|replaced|retired"
_BANNER = re.compile(
    rf"(?:<objective>|[\W_])*+((?:(?i:status)[\W_]++(?i:{_WITHDRAWN})|SUPERSED"
    rf"|(?:{_WITHDRAWN.upper()})(?!_?[^\W_]| (?!by |on |in )[a-z])"
    r"|(?i:(?:this plan (?:is|was|has been) )(?:supersed|obsolete|replaced)|superseded(?: by\b|[*_]*[:.])))"
    r".*)"
)
_TOP = 600


class Links(Struct, frozen=True):
    """Plans are named by their numbers, as `number_of` gives them."""

    depends_on: tuple[str, ...] = ()
    wave: int = 0
    supersedes: tuple[str, ...] = ()
    superseded: str = ""
    """The words in which the plan says that it is not to be built, if it does."""


@lru_cache(maxsize=64)
def links_in(path: str, text: str) -> Links:
    front, body = front_and_body(path, text, [])
    phase = number_of(PurePosixPath(path).name).rpartition("-")[0]
    wave = "".join(strings_in(front.get("wave")))
    return Links(
        _numbers(front.get("depends_on") or front.get("dependson"), phase),
        int(wave) if re.fullmatch(r"\d{1,9}", wave) else 0,
        _numbers(front.get("supersedes"), phase),
        _superseded(front, body),
    )


def number_of(name: str, phase: str = "") -> str:
    """`3-1` for `03-01-PLAN.md`, `03-sync-01` or, within phase 3, `01`. A name with no number stays as it is."""
    name = re.sub(r"(?i)-?(?:plan|summary)(?:\.md)?$", "", name.strip().rpartition("/")[2])
    if not (found := _NUMBER.search(name)):
        return name
    return re.sub(r"(?<!\d)0+(?=\d)", "", "-".join(filter(None, [found[1] or phase, found[2]]))).casefold()


def _numbers(value: object, phase: str) -> tuple[str, ...]:
    names = (
        name
        for each in strings_in(value)
        for name in re.split(r",| and |(?<=\d) (?=\d)", re.sub(r"\([^()]*\)|[\[\]]", "", each))
    )
    return tuple(dict.fromkeys(number_of(name, phase) for name in names if name.strip().casefold() not in ("", "none")))


def _superseded(front: dict[str, Any], body: str) -> str:
    for key in ("superseded_by", "replaced_by", "superseded", "status"):
        value = ", ".join(strings_in(front.get(key)))
        if (
            re.match(rf"(?i)\W*(?:{_WITHDRAWN})", value)
            if key == "status"
            else value.casefold() not in ("", "false", "no", "none")
        ):
            return f"{key}: {value}"
    top = re.split(r"<tasks?\b|\n## ", body[:_TOP])[0].split("\n")
    return next((banner[1].replace("*", "").strip("->_ ") for line in top if (banner := _BANNER.match(line))), "")
