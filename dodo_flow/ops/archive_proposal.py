"""Asking the spec-merger for one text that keeps two clashing edits. Only a person can accept it."""

import threading
from collections.abc import Iterator

from msgspec import Struct
from xxhash import xxh3_128_hexdigest

from dodo_flow.agents.call import AgentFailedError, Request
from dodo_flow.agents.choice import Choice
from dodo_flow.base.errors import FlowError, UnreadableError, UsageError
from dodo_flow.base.events import Listener
from dodo_flow.base.layout import CHANGES
from dodo_flow.base.tree import Checkout
from dodo_flow.documents.delta import read_delta
from dodo_flow.documents.delta_losses import check_unread
from dodo_flow.documents.delta_rules import check_blocks
from dodo_flow.documents.spec import read_block, read_spec
from dodo_flow.engine.calls import Calls
from dodo_flow.graph.project import Project
from dodo_flow.ops.archive_plan import Dispute
from dodo_flow.workspace.index import snapshot
from dodo_flow.workspace.workspace import borrowed

ROLE = "spec-merger"
TARGET = "merge"
OUTPUT = "merged-requirement.md"


class Proposal(Struct):
    """Kept for the three texts that it was made from, so it is paid for once and cannot outlive them."""

    text: str
    reply: str


def saved_proposal(project: Project, change_id: str, dispute: Dispute) -> Proposal | None:
    return project.local.notes(change_id, TARGET).get(Proposal, _key(dispute))


def propose(project: Project, change_id: str, dispute: Dispute, choice: Choice, emit: Listener) -> Proposal:
    repository = project.require_repository()
    cancel = threading.Event()
    calls = Calls(project.settings, project.local.path, change_id, choice=choice, cancel=cancel, emit=emit)
    if calls.is_manual(TARGET, ROLE):
        raise UsageError("No agent is set up to propose a merge", "Name one with --agent, or in flow.yaml.")
    change_dir = f"{CHANGES}/{change_id}"
    output = f"{change_dir}/{OUTPUT}"
    problems: list[str] = []
    tree, _ = snapshot(repository)
    with borrowed(repository, project.settings, cancel) as workspace:
        workspace.load(tree, head=repository.head(), provision=False)
        for attempt in range(1, project.settings.limits.attempts + 1):
            request = Request(
                change=change_id,
                change_dir=change_dir,
                target=TARGET,
                role=ROLE,
                mode="repair" if problems else "create",
                attempt=attempt,
                prompt=_prompt(calls.role_prompt(ROLE, project.tree), dispute, output, problems),
                cwd=workspace.root,
                env=workspace.environment,
                inputs=[],
                outputs=[output],
            )
            try:
                reply = calls.ask(request, workspace)
                # Nothing else is taken from the workspace, so nothing else that the agent wrote matters.
                text = (Checkout(workspace.root).text(output) or "").strip()
                problems = list(_problems(text, dispute))
            except (AgentFailedError, UnreadableError) as error:
                problems = [error.message]
            if not problems:
                proposal = Proposal(text, reply.strip())
                project.local.notes(change_id, TARGET).put(proposal, _key(dispute))
                return proposal
    raise FlowError(
        f"The agent proposed nothing usable for '{dispute.name}' ({problems[0]})", "Merge it by hand."
    )


def _key(dispute: Dispute) -> str:
    return xxh3_128_hexdigest("\0".join((dispute.base, dispute.main, dispute.delta)).encode())


def _prompt(role: str, dispute: Dispute, output: str, problems: list[str]) -> str:
    sides = {"before": dispute.base or "(not known)", "main-spec": dispute.main, "delta": dispute.delta}
    parts = [
        role,
        f"Write the result to {output}.",
        *(f"<{tag}>\n{text}\n</{tag}>" for tag, text in sides.items()),
    ]
    if problems:
        parts.append("\n- ".join(["What you wrote last time was not accepted:", *problems]))
    return "\n\n".join(parts)


def _problems(text: str, dispute: Dispute) -> Iterator[str]:
    delta = read_delta(f"## MODIFIED Requirements\n{text}")
    header = dispute.delta.partition("\n")[0]
    if [block.text for block in delta.modified] != [text] or delta.modified[0].name != read_block(
        header
    ).name:
        yield f"the file must hold one requirement and nothing else, starting with '{header}'"
        return
    if "\n<<<<<<<" in text or "\n>>>>>>>" in text:
        yield "it holds conflict markers"
    findings = (*check_blocks(OUTPUT, delta, strict=False), *check_unread(OUTPUT, delta, read_spec("")))
    yield from (finding.message for finding in findings if finding.level == "ERROR")
    base, main, theirs, result = map(_scenario_names, (dispute.base, dispute.main, dispute.delta, text))
    wanted = (main & theirs) | ((main | theirs) - base)
    yield from (f"the scenario '{name}' is missing" for name in sorted(wanted - result))


def _scenario_names(text: str) -> set[str]:
    return {scenario.name for scenario in read_block(text).scenarios if scenario.steps} if text else set()
