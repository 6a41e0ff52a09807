"""The project's code as one input."""

import os
from functools import lru_cache

from xxhash import xxh3_64_hexdigest

from dodo_flow.base.layout import SETTINGS_FILE
from dodo_flow.graph.change import Change
from dodo_flow.graph.fingerprints import Source
from dodo_flow.graph.project import Project
from dodo_flow.workspace import index

MAX_LISTED = 400


def listing(change: Change) -> Source:
    """The code as a hash for each file or, in a large project, each folder, so that a revision knows where to look."""
    files = code_files(change.project)
    paths = {path: path.split("/") for path in files}
    depth = max(map(len, paths.values()), default=1)
    while depth > 1 and len({tuple(steps[:depth]) for steps in paths.values()}) > MAX_LISTED:
        depth -= 1
    groups: dict[str, list[str]] = {}
    for path, steps in paths.items():
        name = "/".join(steps[:depth]) + ("/" if len(steps) > depth else "")
        groups.setdefault(name, []).append(f"{path}\0{files[path]}\0")
    rows = (f"{xxh3_64_hexdigest(os.fsencode(''.join(entries)))} {name}\n" for name, entries in groups.items())
    return Source(os.fsencode("".join(rows)), markdown=False)


@lru_cache(maxsize=2)
def code_files(project: Project) -> dict[str, str]:
    """The git entry of each file but `openspec/` and the settings, so that neither makes a report stale."""
    if (repository := project.repository) is None:
        return {}
    files = {path.removeprefix(repository.prefix): entry for path, entry in index.checkout_entries(repository).items()}
    return {path: entry for path, entry in files.items() if path != SETTINGS_FILE and not path.startswith("openspec/")}
