"""The engine's view of a fix: a change that has no files and no targets, so nothing to approve or to record."""

from functools import cached_property

from dodo_flow.base.advice import FlowCommand
from dodo_flow.engine.session import Session
from dodo_flow.graph.change import Change
from dodo_flow.graph.definition.workflow import Workflow
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment


class Unplanned(Change):
    def __init__(self, project: Project, name: str) -> None:
        super().__init__(project, name)
        self.workflow = Workflow("fix", {})

    def reread(self) -> "Unplanned":
        return Unplanned(self.project.reread(), self.id)

    def command(self, verb: str, target: str = "") -> FlowCommand:
        return FlowCommand(verb, target)


class FixSession(Session):
    def assess(self) -> Assessment:
        return Assessment(Unplanned(self.project.reread(), self.change))

    @cached_property
    def committer(self) -> str:
        return self.repository.identity()
