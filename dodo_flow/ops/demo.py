"""`flow demo`: takes a change to its archive in a copy of the example project, with the commands a user would type."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct

from dodo_flow.base.errors import Exit, FlowError
from dodo_flow.base.files import bundled
from dodo_flow.base.layout import CHANGES
from dodo_flow.base.process import capture

_CHANGE = "due-dates"
_SPEC = f"{CHANGES}/{_CHANGE}/specs/due-dates/spec.md"

_REQUEST = "Give items due dates, and show what is urgent"
_AS_PLANNED, _AS_EDITED = "within 3 days", "within 7 days"
_CODE, _TEST = "todo/urgency.py", "tests/test_urgency.py"
_AS_PROVEN, _AS_BROKEN = "SOON_DAYS = 3", "SOON_DAYS = 2"
# Kept in the copy's own configuration, so that what the user goes on to try there works too.
_GIT_SETTINGS = {
    "user.name": "flow demo",
    "user.email": "demo@example.invalid",
    "commit.gpgSign": "false",
    "core.hooksPath": ".git/hooks",
    "core.autocrlf": "false",
}


class DemoStep(Struct, frozen=True):
    kind: Literal["chapter", "remark", "command", "output"]
    text: str


class Demo:
    """A copy of the example project at `root`, which is left there for the user to explore."""

    def __init__(self) -> None:
        scratch = Path(tempfile.mkdtemp(prefix="flow-demo-")).resolve()
        self.root = scratch / "todo"
        self._environment = _without_user_settings(scratch)
        self._copy_example()

    def steps(self) -> Iterator[DemoStep]:
        """Yield the demo's steps, running each as it is read. An unexpected exit status stops the demo."""
        yield DemoStep("chapter", "Plan a change")
        yield from self._flow("new", _CHANGE, _REQUEST)
        yield from self._flow("build", "closing", expect=Exit.WAITING)
        yield DemoStep("remark", "No code is written until a person approves the plan.")

        yield DemoStep("chapter", "Approve it, and build")
        yield from self._flow("approve", "--yes")
        yield from self._flow("build", "closing")
        yield DemoStep("remark", "flow saw each task's tests fail without its code, and pass with it.")
        yield from self._show("git", "log", "--oneline")
        yield from self._show("./python", "-m", "todo", "add", "Renew passport", "--due", "+5")
        yield from self._show("./python", "-m", "todo", "list")

        yield DemoStep("chapter", "Build again: nothing changed, so nothing is paid for")
        yield from self._flow("build", "closing")

        yield DemoStep("chapter", "Edit one requirement of the four")
        yield self._edit(_SPEC, _AS_PLANNED, _AS_EDITED)
        yield from self._flow("why", "task:1.2")

        yield DemoStep("chapter", "Rebuild only what the edit touches")
        yield from self._flow("build", "closing", expect=Exit.WAITING)
        yield DemoStep("remark", "An approval holds only for what was approved.")
        yield from self._flow("approve", "--yes")
        yield from self._flow("build", "closing")
        yield from self._show("./python", "-m", "todo", "list")

        yield DemoStep("chapter", "Take the edit back, at no cost")
        yield self._edit(_SPEC, _AS_EDITED, _AS_PLANNED)
        yield from self._flow("build", "closing")
        yield from self._show("./python", "-m", "todo", "list")

        yield DemoStep("chapter", "Archive the change: its requirements keep their proof")
        yield from self._flow("archive", _CHANGE, "--yes")
        self._run("git", "add", "--all")
        yield from self._show("git", "commit", "--quiet", "--message", f"Archive {_CHANGE}")
        yield from self._flow("check", "proof")

        yield DemoStep("chapter", "Break an archived requirement, and be caught")
        yield self._edit(_CODE, _AS_PROVEN, _AS_BROKEN)
        yield from self._flow("check", "proof", expect=Exit.FAILED)
        yield self._edit(_TEST, _AS_PROVEN, _AS_BROKEN)
        yield from self._show("./python", "-m", "unittest")
        yield from self._flow("check", "proof", expect=Exit.FAILED)
        yield DemoStep(
            "remark", f"The tests pass again, but the spec says '{_AS_PLANNED}', and they no longer prove it."
        )

    def to_try(self) -> list[str]:
        """Commands to go on with. A flow that was started by its path may not be on PATH."""
        scripts = shlex.quote(sysconfig.get_path("scripts"))
        return [
            *([] if shutil.which("flow") else [f'export PATH={scripts}:"$PATH"']),
            f"cd {shlex.quote(str(self.root))}",
            "flow status",
            f"flow why {_CODE}",
            "git restore . && flow check proof",
            f"flow reopen {_CHANGE} && git add openspec && git commit -m Reopen",
            f"$EDITOR {_SPEC}    # change '3 days' to any number",
            "flow build closing",
        ]

    def _copy_example(self) -> None:
        # Modes are not copied, since an installation may be read-only.
        example = bundled("examples") / "todo"
        for file in example.rglob("*"):
            if file.is_file() and "__pycache__" not in file.parts:
                copy = self.root / file.relative_to(example)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
        launcher = self.root / "python"
        launcher.write_text(launcher.read_text().replace("python3", shlex.quote(sys.executable)))
        launcher.chmod(0o755)
        self._run("git", "init", "--quiet", "--initial-branch=main")
        for key, value in _GIT_SETTINGS.items():
            self._run("git", "config", key, value)
        self._run("git", "add", "--all")
        self._run("git", "commit", "--quiet", "--message", "Start a to-do list")

    def _edit(self, path: str, old: str, new: str) -> DemoStep:
        file = self.root / path
        file.write_text(file.read_text().replace(old, new))
        return DemoStep("remark", f"In {path},\n'{old}' becomes '{new}'.")

    def _flow(self, *arguments: str, expect: Exit = Exit.OK) -> Iterator[DemoStep]:
        yield DemoStep("command", shlex.join(["flow", *arguments]))
        output = self._run(sys.executable, "-P", "-m", "dodo_flow", *arguments, expect=expect)
        # The command has ended, so its lines about work in progress are out of date.
        yield DemoStep("output", re.sub(r"(?m)^working .*\n", "", output))

    def _show(self, *argv: str) -> Iterator[DemoStep]:
        yield DemoStep("command", shlex.join(argv))
        yield DemoStep("output", self._run(*argv))

    def _run(self, *argv: str, expect: Exit = Exit.OK) -> str:
        done = capture(argv, cwd=self.root, env=self._environment, terminal=True)
        output = (done.stdout + done.stderr).decode(errors="replace").rstrip()
        if done.returncode != expect:
            raise FlowError(
                f"The demo stopped, because `{shlex.join(argv)}` exited {done.returncode}, not {expect:d}",
                f"The project is in {self.root}. The command printed:\n{output}",
            )
        return output


def _without_user_settings(scratch: Path) -> dict[str, str]:
    """An environment in which the user's agent, hooks and signing key play no part, and their cache gains nothing."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("GIT_", "FLOW_")) or name in ("GIT_EXEC_PATH", "FLOW_DEBUG")
    }
    return inherited | {
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "XDG_CONFIG_HOME": str(scratch / "config"),
        "XDG_CACHE_HOME": str(scratch / "cache"),
    }
