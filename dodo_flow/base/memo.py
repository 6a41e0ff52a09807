"""Results remembered by the content that they came from. A process that outlives many edits forgets them."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

_FILES_KEPT = 1024
_clearers: list[Callable[[], None]] = []


def remembered(function: Function) -> Function:
    cached = lru_cache(_FILES_KEPT)(function)
    _clearers.append(cached.cache_clear)
    return cast(Function, cached)


def forget_all() -> None:
    for clear in _clearers:
        clear()
