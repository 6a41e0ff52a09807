"""The `workflow.json` of agentic-workflows. What is read is written back whole: an absent key stays absent."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Literal

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType, field

from dodo_flow.base.commands import Check, Text, regex_fault, seconds
from dodo_flow.base.dag import cycles
from dodo_flow.base.errors import Fault, Finding, UnreadableError
from dodo_flow.base.settings.agents import Profile
from dodo_flow.documents.plans.json_file import JsonFile
from dodo_flow.documents.plans.plan import Plan, bullets, paragraphs, refusal, which_task
from dodo_flow.documents.plans.shell import for_sh
from dodo_flow.documents.tasks.task import Task

FORMAT = "workflow.json"

Model = Literal["planner", "sonnet", "local"]
Kind = Literal["command", "agent"]
_Id = Annotated[str, Meta(pattern=r"^[a-z0-9]+(-[a-z0-9]+)*\Z", description="lower-case words joined by hyphens")]
_Seconds = Annotated[int, Meta(ge=1, le=999_999_999, description="a whole number of seconds, from 1")]

PROFILES: dict[Model | None, Profile] = {"planner": "strong", "sonnet": "standard"}

_DEFAULT_SECONDS = 120
_PATTERN_KEYS = ("stdoutMatches", "stdoutNotMatches", "stderrMatches")


class _Strict(Struct, forbid_unknown_fields=True, rename="camel"):
    pass


class Expect(_Strict):
    exit_code: int | UnsetType = UNSET
    stdout_matches: str | UnsetType = UNSET
    stdout_not_matches: str | UnsetType = UNSET
    stderr_matches: str | UnsetType = UNSET


class NodeCheck(_Strict, kw_only=True):
    description: str | UnsetType = UNSET
    command: Text
    cwd: str | UnsetType = UNSET
    timeout_seconds: _Seconds | UnsetType = UNSET
    expect: Expect


class WorkflowNode(_Strict, kw_only=True):
    id: _Id
    title: str | UnsetType = UNSET
    goal: Text
    inputs: list[str] | UnsetType = UNSET
    constraints: list[str] | UnsetType = UNSET
    acceptance: Annotated[list[NodeCheck], Meta(min_length=1)]
    comments: str | UnsetType = UNSET
    model: Model | UnsetType = UNSET
    kind: Kind | UnsetType = UNSET


class Edge(_Strict):
    source: str = field(name="from")
    to: str
    label: str | UnsetType = UNSET


class Defaults(_Strict):
    model: Model | UnsetType = UNSET
    kind: Kind | UnsetType = UNSET
    cwd: str | UnsetType = UNSET


class WorkflowFile(_Strict, kw_only=True, dict=True):
    version: Literal["1"]
    name: Text
    description: str | UnsetType = UNSET
    defaults: Defaults | UnsetType = UNSET
    nodes: Annotated[list[WorkflowNode], Meta(min_length=1)]
    edges: list[Edge] | UnsetType = UNSET

    def model_of(self, node: WorkflowNode) -> Model | None:
        return node.model or (self.defaults or Defaults()).model or None

    def kind_of(self, node: WorkflowNode) -> Kind:
        return node.kind or (self.defaults or Defaults()).kind or "command"

    def cwd_of(self, check: NodeCheck) -> str:
        return check.cwd or (self.defaults or Defaults()).cwd or "."

    def seconds_of(self, check: NodeCheck) -> int:
        return check.timeout_seconds or _DEFAULT_SECONDS

    @cached_property
    def labels(self) -> dict[tuple[str, str], list[str]]:
        """The labels of the edges that have one, by the ids at their two ends."""
        found: dict[tuple[str, str], list[str]] = {}
        for edge in self.edges or []:
            if edge.label:
                found.setdefault((edge.source, edge.to), []).append(edge.label)
        return found

    def predecessors(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {node.id: [] for node in self.nodes}
        for source, to in dict.fromkeys((edge.source, edge.to) for edge in self.edges or []):
            found[to].append(source)
        return found


def parse(path: str, text: str) -> tuple[WorkflowFile | None, list[Finding]]:
    """The workflow, or else every fault of its shape and of its graph. A finding's `locator` is a JSON Pointer."""
    try:
        source = JsonFile(path, text)
    except UnreadableError as error:
        return None, [error.finding]
    return source.convert(WorkflowFile, [*_expectation_faults(source), *_graph_faults(source)])


def render(workflow: WorkflowFile) -> bytes:
    return msgspec.json.format(msgspec.json.encode(workflow), indent=2) + b"\n"


def read(path: str, text: str) -> Plan:
    workflow, findings = parse(path, text)
    if workflow is None:
        raise refusal(path, findings)
    predecessors = workflow.predecessors()
    tasks = [as_task(workflow, node, predecessors[node.id]) for node in workflow.nodes]
    links = bullets(f"{edge.source} to {edge.to}: {edge.label}" for edge in workflow.edges or [] if edge.label)
    sections = {"Goal": workflow.description or "", "Links between tasks": links}
    return Plan(FORMAT, workflow.name, tasks, sections=sections, notes=_notes(workflow))


def as_acceptance(check: Check) -> NodeCheck:
    patterns = (check.stdout_matches, check.stdout_not_matches, check.stderr_matches)
    return NodeCheck(
        command=check.run,
        cwd=UNSET if check.cwd == "." else check.cwd,
        timeout_seconds=max(1, round(seconds(check.timeout))),
        expect=Expect(check.exit_code, *(each or UNSET for each in patterns)),
    )


def as_task(workflow: WorkflowFile, node: WorkflowNode, after: Sequence[str] = ()) -> Task:
    """A node names no files, so its task may write any, and only edges give it an order."""
    is_local = workflow.model_of(node) == "local"
    text = paragraphs(
        node.title or "",
        node.goal,
        bullets(node.inputs or [], "Inputs"),
        bullets(node.constraints or [], "Constraints"),
        node.comments or "",
        bullets((check.description or "" for check in node.acceptance), "Done when"),
    )
    return Task(
        node.id,
        "check" if is_local else "code",
        text,
        after=tuple(after),
        writes=() if is_local else ("**",),
        checks=tuple(_check(workflow, each) for each in node.acceptance),
        parallel=True,
        profile=PROFILES.get(workflow.model_of(node)),
    )


def _check(workflow: WorkflowFile, acceptance: NodeCheck) -> Check:
    expect = acceptance.expect
    return Check(
        for_sh(acceptance.command),
        workflow.cwd_of(acceptance),
        f"{workflow.seconds_of(acceptance)}s",
        expect.exit_code or 0,
        expect.stdout_matches or None,
        expect.stdout_not_matches or None,
        expect.stderr_matches or None,
    )


def _notes(workflow: WorkflowFile) -> list[str]:
    nodes = workflow.nodes
    concerned = {
        "A node names no files, so these may write any; where two collide, the later is done again": [
            node.id for node in nodes if workflow.model_of(node) != "local"
        ],
        "flow always checks the exit status, so these must exit 0 although they name no exitCode": [
            node.id for node in nodes if any(check.expect.exit_code is UNSET for check in node.acceptance)
        ],
        **{
            f"`model: {model}` is the agent `{profile}` in flow.yaml, if there is one, for": [
                node.id for node in nodes if workflow.model_of(node) == model
            ]
            for model, profile in PROFILES.items()
        },
    }
    return [f"{note}: {', '.join(names)}." for note, names in concerned.items() if names]


def _expectation_faults(source: JsonFile) -> Iterator[Fault]:
    for number, node in source.objects("nodes"):
        checks = node.get("acceptance")
        for index, check in enumerate(checks if isinstance(checks, list) else []):
            expect = check.get("expect") if isinstance(check, dict) else None
            where = ("nodes", number, "acceptance", index, "expect")
            if expect == {}:
                yield where, "nothing is expected", f"Give exitCode, {' or '.join(_PATTERN_KEYS)}."
            for key in _PATTERN_KEYS if isinstance(expect, dict) else ():
                if why := regex_fault(str((expect or {}).get(key, ""))):
                    yield (*where, key), f"it is no regular expression ({why})", "Escape its special characters."


def _graph_faults(source: JsonFile) -> Iterator[Fault]:
    first: dict[str, int] = {}
    for index, node in source.objects("nodes"):
        if isinstance(name := node.get("id"), str) and first.setdefault(name, index) != index:
            yield ("nodes", index, "id"), f"/nodes/{first[name]} is also called '{name}'", "Rename one."
    successors: dict[str, list[str]] = {}
    position = {}
    for index, edge in source.objects("edges"):
        ends = {key: edge[key] for key in ("from", "to") if isinstance(edge.get(key), str)}
        for key, name in ends.items():
            if name not in first:
                yield ("edges", index, key), f"there is no node '{name}'", which_task(name, first)
        if len(ends) == 2:
            successors.setdefault(ends["from"], []).append(ends["to"])
            position[ends["from"], ends["to"]] = index
    for cycle in cycles(successors):
        where = ("edges", max(position[ends] for ends in pairwise(cycle)))  # The edge that closed the cycle.
        yield where, f"nodes wait for each other: {' -> '.join(cycle)}", "Remove one of these edges."
