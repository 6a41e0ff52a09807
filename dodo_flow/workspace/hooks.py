"""The user's pre-commit and commit-msg hooks. flow commits with plumbing, which runs none, so it runs them."""

import os

from dodo_flow.base.errors import FlowError
from dodo_flow.workspace.workspace import Workspace

_HOOK_SECONDS = 10 * 60


class HookError(FlowError):
    def __init__(self, hook: str, output: str) -> None:
        super().__init__(f"The repository's {hook} hook refused the commit", f"It said:\n{output}")
        self.hook = hook


def has_hooks(workspace: Workspace, first: str = "pre-commit") -> bool:
    return any(os.access(workspace.hooks / name, os.X_OK) for name in (first, "commit-msg"))


def run_hooks(workspace: Workspace, message: str, first: str = "pre-commit") -> str:
    """Run them on what the workspace has staged, and return the message as they leave it."""
    message_file = workspace.top / ".git/COMMIT_EDITMSG"
    message_file.write_text(message, encoding="utf-8")
    for name, arguments in ((first, []), ("commit-msg", [str(message_file)])):
        hook = workspace.hooks / name
        if os.access(hook, os.X_OK):
            # Through a shell because git, too, runs a hook that has no `#!` line.
            argv = ["sh", "-c", '"$0" "$@"', str(hook), *arguments]
            done = workspace.run(argv, cwd=workspace.top, timeout=_HOOK_SECONDS)
            if done.exit_code:
                raise HookError(name, (done.stdout + done.stderr).strip()[-4000:])
    return message_file.read_text(encoding="utf-8")
