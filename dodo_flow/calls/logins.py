"""Lends the user's login to a program in a sandbox, as a copy that is kept in step with the user's own file.

A refresh token works once, so the next one must reach the user and every other call at once. The file itself cannot
be mounted: Codex saves it by renaming another over it, and an agent's commands could spoil it.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from dodo_flow.base import mutex
from dodo_flow.base.errors import CancelledError
from dodo_flow.base.files import write_atomically
from dodo_flow.base.user_folders import cache_folder
from dodo_flow.calls.overlay import is_plain

_POLL_SECONDS = 0.1
_LONGEST_START_SECONDS = 60


@contextmanager
def lent(file: Path, copy: Path, cancel: threading.Event) -> Iterator[Callable[[], None]]:
    """Yields what to call once the provider has answered, by when a login that was due has been refreshed.

    Until then no other call starts with this login. A program's own lock against refreshing twice is in its home
    folder, which sandboxes do not share.
    """
    loan, has_ended = _Loan(file.resolve(), copy), threading.Event()

    def keep_in_step() -> None:
        while not has_ended.wait(_POLL_SECONDS):
            # The last settling, when the call ends, reports a lasting error.
            with suppress(OSError):
                loan.settle()

    def let_the_next_start() -> None:
        loan.settle()
        turn.close()

    with ExitStack() as turn:
        _await_turn(turn, loan.locks / "start.lock", cancel)
        loan.settle()
        keeper = threading.Thread(target=keep_in_step, daemon=True)
        keeper.start()
        try:
            yield let_the_next_start
        finally:
            has_ended.set()
            keeper.join()
            loan.settle()
            if is_plain(copy):
                copy.unlink(missing_ok=True)


class _Loan:
    def __init__(self, file: Path, copy: Path) -> None:
        self._file, self._copy = file, copy
        self._agreed: bytes | None = None
        self.locks = cache_folder(file)

    def settle(self) -> None:
        """Whichever has changed goes to the other. If both have, the user's own wins."""
        with mutex.held(self.locks / "save.lock"):
            if not (self._file.is_file() and is_plain(self._copy)):
                return
            if (own := self._file.read_bytes()) != self._agreed:
                self._copy.parent.mkdir(parents=True, exist_ok=True)
                self._copy.touch(mode=0o600)
                write_atomically(self._copy, own)
                self._agreed = own
            elif self._copy.exists() and (copied := self._copy.read_bytes()) != own and _is_refreshed(own, copied):
                write_atomically(self._file, copied)
                self._agreed = copied


def _await_turn(stack: ExitStack, lock: Path, cancel: threading.Event) -> None:
    """A call that hangs before its first answer holds nobody up for long."""
    give_up = time.monotonic() + _LONGEST_START_SECONDS
    while time.monotonic() < give_up:
        try:
            stack.enter_context(mutex.held(lock, wait=False))
        except BlockingIOError:
            if cancel.wait(_POLL_SECONDS):
                raise CancelledError from None
        else:
            return


def _is_refreshed(before: bytes, after: bytes) -> bool:
    """A refresh keeps every refresh token's place, which a failed one may empty, and adds no provider's address.

    OpenCode would fetch settings from such an address, outside the sandbox as well.
    """
    try:
        old, new = (msgspec.json.decode(each, type=dict[str, Any]) for each in (before, after))
    except msgspec.DecodeError:
        return False
    tokens = set(_refresh_tokens(old))
    return bool(tokens) and tokens <= set(_refresh_tokens(new)) and not any("://" in key for key in new.keys() - old)


def _refresh_tokens(login: dict[str, Any], above: str = "") -> Iterator[str]:
    """The places that hold one."""
    for key, value in login.items():
        if isinstance(value, dict):
            yield from _refresh_tokens(value, f"{above}{key}.")
        elif value and key in ("refresh", "refresh_token", "refreshToken"):
            yield above + key
