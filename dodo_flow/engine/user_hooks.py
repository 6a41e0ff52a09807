"""The user's commands on a build's events. Values reach them in the environment and on stdin, never in the command."""

import threading
from collections.abc import Iterator
from fnmatch import fnmatchcase

import msgspec

from dodo_flow.base import process
from dodo_flow.base.commands import seconds
from dodo_flow.base.errors import FlowError
from dodo_flow.base.events import Event
from dodo_flow.base.secrets import redact
from dodo_flow.base.settings.hooks import Hook, HookName
from dodo_flow.graph.project import Project

_HOOK_FOR: dict[str, HookName] = {
    "built": "after",
    "restored": "after",
    "state": "state",
    "waiting": "waiting",
    "failed": "error",
    "finished": "finish",
}
_LONGEST_VALUE = 4000


def before(project: Project, event: Event, cancel: threading.Event) -> str:
    """Run the `before` hooks and return their output, for the prompt. A failure or a timeout vetoes the target."""
    said = []
    for hook, done in _run(project, "before", event, cancel):
        if trouble := _trouble(hook, done):
            output = redact(done.stdout + done.stderr).strip()[-_LONGEST_VALUE:]
            raise FlowError(f"A `before` hook vetoed it: {trouble}", f"Build again once it passes.\n{output}")
        said.append(redact(done.stdout))
    return "\n".join(said)


def notify(project: Project, event: Event) -> list[str]:
    """Run the hooks for `event`, even during Ctrl-C. What went wrong is returned, and fails nothing."""
    if (name := _HOOK_FOR.get(event.kind)) is None:
        return []
    troubles = (_trouble(hook, done) for hook, done in _run(project, name, event, threading.Event()))
    return [f"the `{name}` hook {trouble}" for trouble in troubles if trouble]


def _run(
    project: Project, name: HookName, event: Event, cancel: threading.Event
) -> Iterator[tuple[Hook, process.Finished]]:
    for written in getattr(project.settings.hooks, name):
        hook = Hook(written) if isinstance(written, str) else written
        if not hook.targets or any(fnmatchcase(event.target, pattern) for pattern in hook.targets):
            values = {
                "FLOW_EVENT": name,
                "FLOW_CHANGE": event.change,
                "FLOW_TARGET": event.target,
                "FLOW_MESSAGE": event.message.replace("\0", "")[:_LONGEST_VALUE],
                # A hook comes from the repository, and so is no more a person than an agent is.
                "FLOW_ROLE": "hook",
            }
            argv, env, timeout = ["sh", "-c", hook.run], process.child_environment() | values, seconds(hook.timeout)
            stdin = msgspec.json.encode({"event": name, **msgspec.structs.asdict(event)}).decode() + "\n"
            yield hook, process.supervise(argv, cwd=project.root, env=env, stdin=stdin, timeout=timeout, cancel=cancel)


def _trouble(hook: Hook, done: process.Finished) -> str:
    if done.overrun:
        return f"`{hook.run}` ran over {hook.timeout}"
    return f"`{hook.run}` exited {done.exit_code}" if done.exit_code else ""
