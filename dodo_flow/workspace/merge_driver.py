"""Telling a clone's git to merge flow's files with `flow combine`, and line by line wherever that gives up.

A driver's command can only be named in a clone's own settings, so the attributes that choose it stay there too.
"""

import contextlib
import shlex
import sysconfig

from dodo_flow.base.files import write_atomically
from dodo_flow.base.layout import CHANGES, DECISIONS, LOCK, OPENSPEC, SPECS
from dodo_flow.workspace.git import GitError, Repository

THEIR_LABEL = "theirs"
"""On the last marker of a conflict that the driver leaves."""

_HEADING = b"# Added by flow, so that work on different tasks and requirements merges with no conflict.\n"
_RULES = f"""\
**/{OPENSPEC}/{LOCK} merge=flow
**/{CHANGES}/*/{LOCK} merge=flow
**/{CHANGES}/*/tasks.md merge=flow
**/{CHANGES}/*/{DECISIONS} merge=union
**/{SPECS}/**/spec.md merge=flow
""".encode()
# Editors often run git without the shell's PATH. If flow is gone altogether, git's own merge still takes place.
_COMMAND = (
    'PATH="$PATH":{scripts} dodo-flow combine -- %P %O %A %B 2>/dev/null'
    f" || git merge-file --marker-size=%L -L HEAD -L base -L {THEIR_LABEL} %A %O %B"
)


def register_merge_driver(repository: Repository) -> None:
    """Do so once. Whoever removes the rules below the heading, or the setting, has turned the driver off for good."""
    attributes = repository.common_dir / "info/attributes"
    # Another flow may hold the settings' lock. The driver is a convenience, and the next command tries again.
    with contextlib.suppress(GitError, OSError):
        earlier = attributes.read_bytes() if attributes.exists() else b""
        if _HEADING not in earlier:
            scripts = shlex.quote(sysconfig.get_path("scripts")).replace("%", "%%")
            repository.git("config", "--local", "merge.flow.driver", _COMMAND.format(scripts=scripts))
            write_atomically(attributes.resolve(), _HEADING + _RULES + earlier)
