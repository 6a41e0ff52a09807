"""The layout of the local folder: `flow/` in git's folder, private to the user and never committed."""

from pathlib import Path

from dodo_flow.store.content import ContentStore
from dodo_flow.store.notes import Notes

_NOTES = "notes-v1"


class LocalFolder:
    """`path` is shared by a repository's linked worktrees; `checkout_path` belongs to one of them."""

    def __init__(self, path: Path, checkout_path: Path) -> None:
        self.path = path
        self._checkout_path = checkout_path
        self.content = ContentStore(path / "content")
        self.notes_folder = path / _NOTES
        self.journal_file = checkout_path / "journal-v1.json"
        self.landing_lock = checkout_path / "landing.lock"
        self.handoff_lock = checkout_path / "handoff.lock"

    def create(self) -> None:
        for folder in (self.path, self._checkout_path):
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)

    def notes(self, change: str, target: str) -> Notes:
        return Notes(self.notes_folder / change, target)

    def writer_lock(self, change: str) -> Path:
        return self._checkout_path / "writers" / f"{change}.lock"
