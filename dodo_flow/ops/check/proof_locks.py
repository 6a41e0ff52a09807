"""Which capabilities some paths bear on. It only searches the locks' bytes, as the hook asks it of every commit."""

import os
from collections.abc import Collection

from dodo_flow.base.layout import LOCK, SPECS
from dodo_flow.base.tree import Tree

_MOST_SEARCHED = 200


def capabilities_tested_in(tree: Tree, paths: Collection[str]) -> list[str]:
    """Those whose lock is among `paths`, or stamps something in one of them. For very many paths, all with a lock."""
    locks = [path for path in tree.files(SPECS) if path.endswith(f"/{LOCK}")] if paths else []
    if len(paths) <= _MOST_SEARCHED:
        keys = [b'"' + os.fsencode(path) + b'":' for path in paths] + [
            b'"' + os.fsencode(path) + b"::" for path in paths
        ]
        locks = [lock for lock in locks if lock in paths or any(map((tree.read(lock) or b"").__contains__, keys))]
    return [lock[len(SPECS) + 1 : -len(LOCK) - 1] for lock in locks]
