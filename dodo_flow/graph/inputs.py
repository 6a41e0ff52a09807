"""What a target is made from. The same sources are fingerprinted, compared and given to the agent."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

import msgspec
from msgspec.structs import replace

from dodo_flow.agents.roles import own_prompt
from dodo_flow.base import patterns
from dodo_flow.base.settings.workflow_language import as_list
from dodo_flow.documents.decisions import DecisionRecord
from dodo_flow.documents.tasks.checklist import Item
from dodo_flow.documents.tasks.task import Task
from dodo_flow.graph import builtins
from dodo_flow.graph.change import Change
from dodo_flow.graph.definition import templates
from dodo_flow.graph.fingerprints import Source, Sources, differing, matches
from dodo_flow.graph.registry import REFERENCE
from dodo_flow.graph.targets import FIX_PREFIX, TASK_PREFIX, Target, follows_tasks

# Inputs that are not files. Their names stand in locks, so they must not change.
TASK_TEXT = "(task)"
TASK_ENTRY = "(contract entry)"
FEEDBACK_NOTES = "(feedback)"
ANSWERS = "(answers)"
PROMPT = "(prompt)"
ROLE_PROMPT = "(role prompt)"
TEMPLATE = "(template)"
RULES = "(rules)"
PROJECT_CONTEXT = "(project context)"
COMMAND = "(command)"
MAIN_PREFIX = "main:"

_BINDING_KEYS = ("kind", "writes", "tests", "checks", "red", "alters", "proves", "broken_until")

REMOVED_PREFIX = "removed:"


def inputs_of(change: Change, target: Target, *, known_as: str | None = None) -> Sources:
    """The target's inputs, by name. `known_as` is the id that a renumbered task had when its feedback was written."""
    if target.task:
        sources = _task_inputs(change, target.task)
    else:
        sources = read_all(change, _files_read(change, target))
        sources |= _main_requirements(change) if "deltas" in as_list(target.spec.validate) else {}
        judges_code = target.kind in ("verdict", "action") and follows_tasks(change, target)
        sources |= _landed_patches(change) if judges_code else {}
    if target.kind == "gate":
        return sources
    if target.kind == "action":
        return sources | {COMMAND: Source("\n".join(as_list(target.spec.run)).encode(), markdown=False)}
    return sources | _what_people_said(change, target.id, _instructions(change, target), known_as)


def plan_inputs(change: Change, name: str) -> Sources:
    """The inputs of work that no workflow declares, and that rests on all of the change's documents."""
    instructions = _own_words(change, name, "writer") | {PROJECT_CONTEXT: change.project.config.context}
    return read_all(change, ["*.md", "specs/**/*.md"]) | _what_people_said(change, name, instructions)


def code_inputs(change: Change, name: str) -> Sources:
    """The inputs of work that no workflow declares, and that rests on the landed code and the code's plan."""
    workflow = change.workflow
    planned = sorted(workflow.ancestors(workflow.task_group)) if workflow.task_group else []
    documents = read_all(change, (each for one in planned for each in as_list(workflow.targets[one].outputs)))
    return (
        documents | _landed_patches(change) | _what_people_said(change, name, _own_words(change, name, "code-reviewer"))
    )


def outputs_of(change: Change, target: Target) -> Sources:
    return read_all(change, as_list(target.spec.outputs))


def read_all(change: Change, written: Iterable[str]) -> Sources:
    """Files, globs and parts of files, by the name that they have in the lock. Absent ones are left out."""
    sources: Sources = {}
    for each in written:
        if each.startswith(REFERENCE):
            sources |= {each: computed} if (computed := builtins.inputs[each](change)) else {}
        elif "#" not in each:
            paths = change.tree.glob(change.path(each))
            sources |= {change.name(path): change.file(path, change.tree.read(path) or b"") for path in paths}
        elif part := change.part(each):
            sources[each] = part
    return sources


def changed_inputs(recorded: Mapping[str, str], inputs: Sources) -> list[str]:
    """The names of the inputs that differ. A delta that names more or fewer main requirements is not stale for that."""
    return [
        name
        for name in differing(recorded, inputs)
        if not name.startswith(MAIN_PREFIX) or (name in recorded and name in inputs)
    ]


@lru_cache(maxsize=4)
def task_receipt_keys(change: Change) -> dict[str, str]:
    """For each task's target, the key of its receipt. A task is known by its text first, and then by its id.

    The keys are shared, so not to be changed.
    """
    unclaimed = {
        key: receipt.inputs.get(TASK_TEXT, "")
        for key, receipt in change.receipts.items()
        if key.startswith((TASK_PREFIX, REMOVED_PREFIX))
    }
    texts = {TASK_PREFIX + task.id: Source(task.text.encode()) for task in change.tasks}
    keys = {name: name for name, text in texts.items() if name in unclaimed and matches(text, unclaimed[name])}
    unclaimed = {key: stamp for key, stamp in unclaimed.items() if key not in keys}
    for name, text in texts.items():
        if name not in keys and (key := next((k for k, stamp in unclaimed.items() if matches(text, stamp)), None)):
            keys[name] = key
            del unclaimed[key]
    reworded = (
        name
        for name, task in zip(texts, change.tasks, strict=True)
        if name not in keys and name in unclaimed and _continues(task, change.receipts[name].files)
    )
    return keys | {name: name for name in reworded}


def _continues(task: Task, files: list[str]) -> bool:
    """Whether `task` continues the work that landed `files` under its id. A task that may write none is new."""
    return not files or any(patterns.matches(path, [*task.writes, *task.proves]) for path in files)


def contract_items(change: Change) -> list[Item]:
    """The checklist, with each task that has a receipt unticked: it may have to be redone, so needs an entry."""
    return [replace(item, done=False) if TASK_PREFIX + item.id in change.receipts else item for item in change.items]


def _files_read(change: Change, target: Target) -> list[str]:
    specs = change.workflow.targets
    needed = [specs[name] for name in as_list(target.spec.needs)]
    written = [*as_list(target.spec.inputs), *(output for spec in needed for output in as_list(spec.outputs))]
    if target.kind == "gate":
        # An approval holds for the documents and for all that they were made from.
        for spec in needed:
            written += as_list(spec.inputs)
            written += [output for name in as_list(spec.needs) for output in as_list(specs[name].outputs)]
    return written


def _task_inputs(change: Change, task: Task) -> Sources:
    sources = {TASK_TEXT: Source(task.text.encode()), TASK_ENTRY: _entry(task)}
    if not task.covers:
        return sources | read_all(change, ["specs/**/*.md"])
    return sources | {name: found for name in task.covers if (found := change.covered(name))}


@lru_cache(maxsize=4096)
def _entry(task: Task) -> Source:
    """Cached, because a build compares the inputs of all landed tasks after each one that it lands."""
    entry = {key: value for key, value in msgspec.to_builtins(task).items() if key in _BINDING_KEYS}
    return Source(msgspec.json.format(msgspec.json.encode(entry)) + b"\n", markdown=False)


def _main_requirements(change: Change) -> Sources:
    return {
        f"{MAIN_PREFIX}{capability}/{name}": change.main_requirement(capability, name) or Source(b"")
        for capability, (_, delta) in change.deltas.items()
        for name in (*(each.name for each in delta.modified + delta.removed), *(each.old for each in delta.renamed))
    }


def _landed_patches(change: Change) -> Sources:
    keys = task_receipt_keys(change) | {key: key for key in change.receipts if key.startswith(FIX_PREFIX)}
    patches = {name: change.receipts[key].patches for name, key in keys.items()}
    return {name: Source("\n".join(each).encode(), markdown=False) for name, each in patches.items() if each}


def _what_people_said(change: Change, name: str, instructions: dict[str, str], known_as: str | None = None) -> Sources:
    answered = (each for each in change.decisions if each.kind == "answered" and _asker(change, each) == name)
    said = instructions | {
        FEEDBACK_NOTES: change.feedback.get((known_as or name).casefold(), ""),
        ANSWERS: "\n\n".join(f"Q: {each.question}\n\nA: {each.answer}" for each in answered),
    }
    return {name: Source(text.encode()) for name, text in said.items() if text.strip()}


def _asker(change: Change, decision: DecisionRecord) -> str:
    """The target that asked a question. The record is never rewritten, so a renumbered task is found by its text."""
    same = (task for task in change.tasks if matches(Source(task.text.encode()), decision.task))
    return next((TASK_PREFIX + task.id for task in same), decision.target) if decision.task else decision.target


def _instructions(change: Change, target: Target) -> dict[str, str]:
    """The user's own words for this target. flow's built-in prompts are no input, so an upgrade costs nothing."""
    if target.spec.by or (target.task and target.task.kind != "code"):
        return {}
    found = templates.named_in(target.spec, change.tree)
    return {
        PROMPT: target.spec.prompt,
        **_own_words(change, target.id, target.role),
        TEMPLATE: "\n\n".join(each.skeleton for each in found if not each.built_in),
        PROJECT_CONTEXT: change.project.config.context if target.kind == "document" else "",
    }


def _own_words(change: Change, name: str, role: str) -> dict[str, str]:
    config = change.project.config
    rules = config.apply_guidance if name.startswith(TASK_PREFIX) else config.rules.get(name, [])
    own_role = own_prompt(change.project.settings, change.tree, role)
    return {ROLE_PROMPT: own_role, RULES: "\n".join(f"- {rule}" for rule in rules)}
