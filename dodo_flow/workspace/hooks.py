"""The user's pre-commit and commit-msg hooks. flow commits with plumbing, which runs none, so it runs them."""

import os
import shlex

from dodo_flow.base.errors import FlowError
from dodo_flow.workspace.git import version
from dodo_flow.workspace.workspace import Workspace

_HOOK_SECONDS = 10 * 60
_HOOKS_IN_SETTINGS_SINCE = (2, 54)


class HookError(FlowError):
    def __init__(self, hook: str, output: str) -> None:
        super().__init__(f"The repository's {hook} hook refused the commit", f"It said:\n{output}")
        self.hook = hook


def has_hooks(workspace: Workspace, first: str = "pre-commit") -> bool:
    return any(_commands(workspace, event) for event in (first, "commit-msg"))


def run_hooks(workspace: Workspace, message: str, first: str = "pre-commit") -> str:
    """Run them on what the workspace has staged, and return the message as they leave it."""
    message_file = workspace.top / ".git/COMMIT_EDITMSG"
    message_file.write_text(message, encoding="utf-8")
    for event, arguments in ((first, []), ("commit-msg", [str(message_file)])):
        for command in _commands(workspace, event):
            argv = ["sh", "-c", f'{command} "$@"', event, *arguments]
            done = workspace.run(argv, cwd=workspace.top, timeout=_HOOK_SECONDS)
            if done.exit_code:
                raise HookError(event, (done.stdout + done.stderr).strip()[-4000:])
    return message_file.read_text(encoding="utf-8", errors="replace")


def _commands(workspace: Workspace, event: str) -> list[str]:
    """For a shell, in git's order: those of `hook.NAME.command`, then the file. See git-hook(1)."""
    git, file = workspace.repository.checkout.git, workspace.repository.hooks / event
    listed = git.maybe("hook", "list", "-z", event) if version() >= _HOOKS_IN_SETTINGS_SINCE else None
    # The list has the file too, and marks those that are switched off. No command has such a name.
    configured = [git.maybe("config", f"hook.{name}.command") for name in (listed or "").split("\0")[:-1]]
    return [*filter(None, configured), *([shlex.quote(str(file))] if os.access(file, os.X_OK) else [])]
