"""What a job works on: a workflow's target, or work that no workflow declares, such as resolving a conflict."""

from msgspec import Struct

from dodo_flow.base.advice import Advice
from dodo_flow.graph.fingerprints import Sources
from dodo_flow.graph.status.change_graph import ChangeGraph
from dodo_flow.graph.targets import Target


class Subject(Struct, frozen=True):
    id: str
    inputs: Sources
    retry: Advice
    """How to have the job tried again once its attempts are used up."""
    predecessors: tuple[str, ...] = ()
    """The job's commands run only while the approvals before these targets hold."""
    target: Target | None = None
    """The target that is shown as waiting when the job needs a person. Without one, the job fails with the reason."""

    @classmethod
    def of(cls, graph: ChangeGraph, target: Target, *, shown_at: Target | None = None) -> "Subject":
        shown = shown_at or target
        retry = Advice("Change the inputs, or try again: ", graph.retry(shown))
        return cls(target.id, graph.inputs(target), retry, target.predecessors, shown)
