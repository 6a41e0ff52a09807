"""The user's commit hooks. flow commits with plumbing, which runs none, so it runs them as githooks(5) describes."""

import os
import re
import shlex

from dodo_flow.base.errors import FlowError
from dodo_flow.workspace.git import version
from dodo_flow.workspace.ignored import missing_ignored_hint
from dodo_flow.workspace.provisions import SetupError
from dodo_flow.workspace.workspace import Workspace

_HOOK_SECONDS = 10 * 60
_HOOKS_IN_SETTINGS_SINCE = (2, 54)
_OUTPUT_SHOWN = 4000
_SOMETHING_IS_MISSING = re.compile(r"not found|no such file|cannot (find|open)|no module named|ENOENT", re.IGNORECASE)


class HookError(FlowError):
    """A hook refused the files that were to be committed."""

    def __init__(self, hook: str, output: str) -> None:
        super().__init__(f"The repository's {hook} hook refused the commit", f"It said:\n{output}")


class MessageRefusedError(FlowError):
    """The message is flow's, so another attempt by an agent would be money wasted."""

    def __init__(self, message: str, output: str) -> None:
        subject = message.partition("\n")[0]
        fix = f"Make git.message in flow.yaml suit it; any work is kept. The subject was `{subject}`, and it said:"
        super().__init__("The repository's commit-msg hook refused the commit", f"{fix}\n{output}")


class HookObstacleError(FlowError):
    """A hook refused for a reason that no other patch would take away, so an agent is not asked to try again."""

    def __init__(self, hook: str, why: str, output: str) -> None:
        fix = f"{why} The work is kept for the next build. It said:\n{output}"
        super().__init__(f"The repository's {hook} hook refused the commit", fix)


def has_file_hook(workspace: Workspace, merging: str | None = None) -> bool:
    return bool(_commands(workspace, _file_hook(merging)))


def has_message_hooks(workspace: Workspace) -> bool:
    return any(_commands(workspace, event) for event in ("prepare-commit-msg", "commit-msg"))


def run_hooks(workspace: Workspace, message: str, *, branch: str | None = None, merging: str | None = None) -> str:
    """Run the commit hooks on what the workspace has staged, and return the message as the hooks leave it.

    The commit is for `branch`, by default the repository's present one. `merging` is a merge's second parent.
    """
    hooks = _Hooks(workspace, branch or workspace.repository.branch())
    hooks.check_files(_file_hook(merging))
    return hooks.check_message(message, merging)


def check_files(workspace: Workspace, branch: str) -> None:
    """The first half of `run_hooks`. A patch is formatted before it is judged, and its message says how that went."""
    _Hooks(workspace, branch).check_files(_file_hook(None))


def check_message(workspace: Workspace, message: str, branch: str) -> str:
    """The second half of `run_hooks`."""
    return _Hooks(workspace, branch).check_message(message, None)


def _file_hook(merging: str | None) -> str:
    return "pre-merge-commit" if merging else "pre-commit"


class _Hooks:
    def __init__(self, workspace: Workspace, branch: str) -> None:
        self._workspace = workspace
        self._branch = branch
        self._git = git = workspace.repository.git
        author = re.fullmatch(r"(.*) <(.*)> (.*)", git.maybe("var", "GIT_AUTHOR_IDENT") or "")
        self._variables = {"GIT_EDITOR": ":", "GIT_INDEX_FILE": ".git/index", "GIT_PREFIX": ""} | (
            {"GIT_AUTHOR_NAME": author[1], "GIT_AUTHOR_EMAIL": author[2], "GIT_AUTHOR_DATE": f"@{author[3]}"}
            if author
            else {}
        )
        self._get_ready()

    def check_files(self, event: str) -> None:
        if (output := self._refusal(event)) is None:
            return
        workspace, (tree, _) = self._workspace, self._workspace.loaded
        has_formatted = bool(workspace.repository.differences(tree, workspace.capture()))
        if not has_formatted:
            self._stop_if_something_is_missing(event, output)
            if self._refuses_alike_with_no_patch(event, output):
                raise HookObstacleError(event, "It does so with nothing staged too, so the patch is not why.", output)
        raise HookError(event, output)

    def check_message(self, message: str, merging: str | None) -> str:
        name, source = (".git/MERGE_MSG", "merge") if merging else (".git/COMMIT_EDITMSG", "message")
        file = self._workspace.top / name
        file.write_text(message, encoding="utf-8")
        if merging:
            file.with_name("MERGE_HEAD").write_text(f"{merging}\n")
        if (output := self._refusal("prepare-commit-msg", name, source)) is not None:
            self._stop_if_something_is_missing("prepare-commit-msg", output)
            raise HookObstacleError("prepare-commit-msg", "Mend that.", output)
        if (output := self._refusal("commit-msg", name)) is not None:
            self._stop_if_something_is_missing("commit-msg", output)
            raise MessageRefusedError(message, output)
        left = file.read_text(encoding="utf-8", errors="replace")
        if not (cleaned := message if left == message else self._cleaned(left)):
            raise MessageRefusedError(message, "Nothing, but it left the message empty.")
        return cleaned

    def _get_ready(self) -> None:
        # In the user's checkout a hook finds the code built. Whether it builds is for the checks to say.
        self._workspace.compile()
        self._workspace.stand_on(self._branch)

    def _refusal(self, event: str, *arguments: str) -> str | None:
        """What the first hook to fail printed, or None if all pass."""
        workspace = self._workspace
        for command in _commands(workspace, event):
            argv = ["sh", "-c", f'{command} "$@"', event, *arguments]
            done = workspace.run(argv, cwd=workspace.top, timeout=_HOOK_SECONDS, variables=self._variables)
            if done.exit_code:
                return (done.stdout + done.stderr).strip()[-_OUTPUT_SHOWN:]
        return None

    def _stop_if_something_is_missing(self, event: str, output: str) -> None:
        complaints = "\n".join(filter(_SOMETHING_IS_MISSING.search, output.splitlines()))
        if complaints and (hint := missing_ignored_hint(self._workspace, complaints)):
            raise HookObstacleError(event, hint, output)

    def _refuses_alike_with_no_patch(self, event: str, output: str) -> bool:
        """Whether the hook prints the same refusal with nothing staged. Numbers, often times, are ignored."""
        tree, head = self._workspace.loaded
        try:
            self._workspace.load(head, head=head)
            self._get_ready()
            bare = self._refusal(event)
        except SetupError:
            bare = None
        self._workspace.load(tree, head=head)
        return bare is not None and re.sub(r"\d+", "", bare) == re.sub(r"\d+", "", output)

    def _cleaned(self, message: str) -> str:
        """The message as `git commit -m` would leave it. See --cleanup in git-commit(1)."""
        mode = self._git.maybe("config", "commit.cleanup")
        if mode != "verbatim":
            options = ["--strip-comments"] if mode == "strip" else []
            message = self._git("stripspace", *options, stdin=message.encode()).decode()
        return message


def _commands(workspace: Workspace, event: str) -> list[str]:
    """An event's shell commands, in git's order: those of `hook.NAME.command`, then the file. See git-hook(1)."""
    git, file = workspace.repository.checkout.git, workspace.repository.hooks / event
    listed = git.maybe("hook", "list", "-z", event) if version() >= _HOOKS_IN_SETTINGS_SINCE else None
    # The list has the file too, and marks those that are switched off. No command has such a name.
    configured = [git.maybe("config", f"hook.{name}.command") for name in (listed or "").split("\0")[:-1]]
    return [*filter(None, configured), *([shlex.quote(str(file))] if os.access(file, os.X_OK) else [])]
