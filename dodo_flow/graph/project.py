"""A project at one moment: its files, its settings and its changes."""

import contextlib
import copy
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from dodo_flow.base.errors import Finding, FlowError, UsageError, suggest
from dodo_flow.base.layout import CHANGES, change_ids, find_project
from dodo_flow.base.settings.loading import load_settings
from dodo_flow.base.tree import Checkout, Tree
from dodo_flow.documents.openspec.stores import refuse_store_pointer
from dodo_flow.documents.openspec.yaml_files import SCHEMAS, Config, Metadata, read_config, read_metadata, read_schema
from dodo_flow.graph.definition.workflow import DEFAULT_WORKFLOW, Workflow, resolve, with_gates, workflow_names
from dodo_flow.graph.machine import Machine
from dodo_flow.graph.project_folder import ProjectFolder

if TYPE_CHECKING:
    from dodo_flow.store.notes import Notes


class Project(ProjectFolder):
    def __init__(self, root: Path, tree: Tree, recorded_machine: Machine | None = None) -> None:
        """Whoever keeps results passes a `tree` and a `recorded_machine` that note what they are asked."""
        super().__init__(root)
        refuse_store_pointer(tree)
        self.tree = tree
        self._recorded_machine = recorded_machine
        self._workflows: dict[tuple[str | None, str | None], Workflow] = {}
        loaded = load_settings(tree)
        if loaded.settings.workflow or loaded.settings.workflows or loaded.settings.gates:
            from dodo_flow.graph.definition.rules import workflow_faults

            loaded.findings += [loaded.finding(*fault) for fault in workflow_faults(loaded.settings, tree)]
        self.settings = loaded.sound()

    @classmethod
    def open(cls, start: Path | None = None) -> "Project":
        return cls.at(find_project(start))

    @classmethod
    def at(cls, root: Path) -> "Project":
        """The project whose root is known, with its files and settings as they are now."""
        return cls(root, Checkout(root))

    def seen_through(self, tree: Tree) -> "Project":
        """The same project and settings, with other files."""
        other = copy.copy(self)
        other.tree = tree
        for read_from_the_tree in ("config", "_change_ids"):
            other.__dict__.pop(read_from_the_tree, None)
        return other

    def reread(self) -> "Project":
        return self.seen_through(Checkout(self.root))

    def change_ids(self) -> list[str]:
        return self._change_ids

    @cached_property
    def _change_ids(self) -> list[str]:
        return change_ids(self.tree)

    def workflow_for(self, metadata: Metadata) -> Workflow:
        key = (metadata.workflow, metadata.schema or self.config.schema)
        if key not in self._workflows:
            self._workflows[key] = self._workflow(*key)
        return self._workflows[key]

    @cached_property
    def own_workflow(self) -> Workflow:
        """The targets of every workflow with `scope: project`."""
        specs = (resolve(name, self.settings.workflows) for name in workflow_names(self.settings.workflows))
        targets = {name: each for spec in specs if spec.scope == "project" for name, each in spec.targets.items()}
        return Workflow("project", with_gates(targets, self.settings.gates))

    @cached_property
    def config(self) -> Config:
        return read_config(self.tree)

    def workflows(self) -> list[Workflow]:
        """Every workflow that a change has or could be given. An unreadable one is left out, and reported on use."""
        choices = [Metadata(), *(Metadata(workflow=name) for name in workflow_names(self.settings.workflows))]
        choices += [Metadata(schema=name) for name in self.tree.folders(SCHEMAS)]
        for name in self.change_ids():
            with contextlib.suppress(FlowError):
                choices.append(read_metadata(self.tree, f"{CHANGES}/{name}"))
        found = [self.own_workflow]
        for choice in choices:
            with contextlib.suppress(FlowError):
                found.append(self.workflow_for(choice))
        return found

    def config_warnings(self) -> list[Finding]:
        """Warnings for the parts of `openspec/config.yaml` that reach no prompt."""
        config = self.config
        known = {name for workflow in self.workflows() for name in workflow.targets} if config.rules else set()
        message = "no workflow has the target '{}', so its rules are left out"
        return config.warnings + [
            Finding(*place, message.format(name), suggest(name, known), "WARNING")
            for name, place in config.places_of_rules.items()
            if name not in known and config.rules[name]
        ]

    @property
    def machine(self) -> Machine:
        return self._recorded_machine or Machine(self)

    def notes(self, change: str, target: str) -> "Notes":
        from dodo_flow.store.notes import Notes

        machine = self.machine
        return Notes(Path(machine.notes_folder(), change), target, machine)

    def are_project_wide(self, targets: Sequence[str]) -> bool:
        """Whether these names are project-wide targets. A sole change's own targets and phases take precedence."""
        if targets and len(ids := self.change_ids()) == 1:
            own = self.workflow_for(read_metadata(self.tree, f"{CHANGES}/{ids[0]}")).targets
            if targets[0] in own or any(spec.phase == targets[0] for spec in own.values()):
                return False
        return bool(targets) and all(name in self.own_workflow.targets for name in targets)

    def _workflow(self, name: str | None, schema_name: str | None) -> Workflow:
        if name is None and (schema := read_schema(self.tree, schema_name)):
            from dodo_flow.graph.definition.schemas import schema_workflow

            return schema_workflow(schema, self._workflow(DEFAULT_WORKFLOW, None))
        name = name or self.settings.workflow or DEFAULT_WORKFLOW
        spec = resolve(name, self.settings.workflows)
        if spec.scope == "project":
            raise UsageError(f"The workflow '{name}' is for the whole project, and not for a change", "Choose another.")
        return Workflow(name, with_gates(spec.targets, self.settings.gates), spec.upgrade, spec.repeat)
