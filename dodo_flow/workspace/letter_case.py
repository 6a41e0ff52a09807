"""Renames that change only the case of letters, which git cannot see on a disk that ignores case, as macOS's does."""

from collections import defaultdict

from dodo_flow.workspace.git import folders_above
from dodo_flow.workspace.index import Index


def respelled(index: Index) -> dict[str, str]:
    """For each tracked file that the disk has in other letter case, its path there."""
    others = index.git.with_option("core.ignoreCase=false").fields("ls-files", "--others", "--exclude-standard", "-z")
    if not others:
        return {}
    spellings, tracked = defaultdict(set), index.entries([])
    for name in {*tracked, *(folder for path in tracked for folder in folders_above(path))}:
        spellings[name.casefold()].add(name)
    # Where the tree itself spells a name in two ways, the disk has only one of them, and nobody renamed anything.
    clear = (path for path in others if all(len(spellings[each.casefold()]) == 1 for each in _steps(path)))
    return {old: path for path in clear for old in spellings[path.casefold()] if old in tracked}


def record_renames(index: Index) -> list[str]:
    """Take the old spellings out of the index, and return the new ones."""
    renamed = respelled(index)
    index.set(dict.fromkeys(renamed, ""))
    return list(renamed.values())


def undo_renames(index: Index) -> None:
    """Spell the files on disk as the index does."""
    for step in sorted({step for path in respelled(index) for step in _steps(path)}):
        place = index.git.cwd / step
        # Renaming a name to itself changes nothing, whatever its case on disk.
        place.rename(index.git.cwd / ".git/respelling").rename(place)


def _steps(path: str) -> list[str]:
    return [*folders_above(path), path]
