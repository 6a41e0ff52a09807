"""The settings of a file above a root, restated for that root, so that the rest of flow knows of one root only."""

import posixpath
from collections.abc import Iterator

from msgspec.structs import replace

from dodo_flow.base import patterns
from dodo_flow.base.commands import Check
from dodo_flow.base.files import bundled
from dodo_flow.base.settings.agents import AgentSettings, RoleSettings
from dodo_flow.base.settings.hooks import Hook, Hooks
from dodo_flow.base.settings.shape import Provisions, Settings
from dodo_flow.base.settings.workflow_language import WorkflowSpec, as_list
from dodo_flow.base.tree import Tree


class Inheritance:
    """For the settings file that is `levels` folders above the root of `tree`. A faulty path is left to be reported."""

    def __init__(self, tree: Tree, levels: int) -> None:
        self._tree = tree
        self._up = "/".join([".."] * levels)
        self._down = tree.prefix.split("/")[-1 - levels : -1]

    def restated(self, settings: Settings) -> Settings:
        hooks, workspace = settings.hooks, settings.workspace
        return replace(
            settings,
            checks=self._checks(settings.checks),
            tests={tier: self._checks(checks) for tier, checks in settings.tests.items()},
            hooks=Hooks(*(list(map(self._hook, getattr(hooks, name))) for name in hooks.__struct_fields__)),
            workspace=Provisions(
                copy=list(map(self._path, workspace.copy)),
                link=list(map(self._path, workspace.link)),
                setup=list(map(self._command, as_list(workspace.setup))),
                build=list(map(self._command, as_list(workspace.build))),
            ),
            shared_writes=[each for pattern in settings.shared_writes for each in self._writes(pattern)],
            agents={name: self._agent(agent) for name, agent in settings.agents.items()},
            roles={name: self._role(role) for name, role in settings.roles.items()},
            workflows={name: self._workflow(workflow) for name, workflow in settings.workflows.items()},
        )

    def _path(self, path: str) -> str:
        if path.startswith(("/", "~")) or not path.strip():
            return path
        return patterns.shortest(f"{self._up}/{path}", self._tree.prefix)

    def _command(self, command: str) -> str:
        return f"cd {self._up}; {command}"

    def _checks(self, written: list[Check | str]) -> list[Check | str]:
        checks = (Check(each) if isinstance(each, str) else each for each in written)
        return [replace(check, cwd=self._path(check.cwd)) for check in checks]

    def _hook(self, hook: Hook | str) -> Hook | str:
        return self._command(hook) if isinstance(hook, str) else replace(hook, run=self._command(hook.run))

    def _writes(self, pattern: str) -> list[str]:
        """A glob keeps only its matches in this root, or `**/__snapshots__` would open every other package."""
        if not patterns.is_glob(pattern) or pattern.startswith(("/", "~")) or patterns.leaves_project(pattern):
            return [self._path(pattern)]
        return list(dict.fromkeys(_inside(pattern.rstrip("/").split("/"), self._down)))

    def _agent(self, agent: AgentSettings) -> AgentSettings:
        """An agent runs in the root, so the words that name files beside the settings must lead there."""
        words = enumerate(agent.run)
        return replace(agent, run=[self._file(word) if "/" in word or index else word for index, word in words])

    def _file(self, word: str) -> str:
        if word.startswith(("/", "~", "-")) or patterns.leaves_project(word, self._tree.depth - len(self._down)):
            return word
        folder, name = posixpath.split(path := self._path(word))
        return posixpath.join(folder or ".", name) if path and name in self._tree.listing(folder) else word

    def _role(self, role: RoleSettings) -> RoleSettings:
        return replace(role, prompt_file=role.prompt_file and self._path(role.prompt_file))

    def _workflow(self, workflow: WorkflowSpec) -> WorkflowSpec:
        """A template belongs to its workflow. What a target reads, writes and runs belongs to the root."""
        targets = {
            name: replace(spec, template=list(map(self._template, as_list(spec.template))))
            for name, spec in workflow.targets.items()
            if spec.template
        }
        return replace(workflow, targets=workflow.targets | targets)

    def _template(self, name: str) -> str:
        is_built_in = "/" not in name and (bundled("templates") / "documents" / name).exists()
        return name if is_built_in or "//" in name else self._path(name.removeprefix("/"))


def _inside(pattern: list[str], folder: list[str]) -> Iterator[str]:
    """What may be left of a pattern once it has matched the whole of a folder's path."""
    if not folder or not pattern:
        yield "/".join(pattern) or "**"
    elif pattern[0] == "**":
        yield from _inside(pattern, folder[1:])
        yield from _inside(pattern[1:], folder)
    elif patterns.matches(folder[0], pattern[:1]):
        yield from _inside(pattern[1:], folder[1:])
