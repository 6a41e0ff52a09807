"""Evidence, by pull request and exact commit.

flow's own is read from its check results. What is supplied from outside is a git note on the commit, since a file
that recorded it would make a new commit, which that evidence does not cover.
"""

import io
import re
from collections.abc import Iterator
from typing import Literal, get_args

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from dodo_flow.base import mutex
from dodo_flow.base.errors import FlowError, UsageError
from dodo_flow.engine.landing import receipts
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.targets import follows_tasks
from dodo_flow.ops import person
from dodo_flow.ops.team.places import WorkPlace, places
from dodo_flow.ops.team.records import as_text
from dodo_flow.store.notes import CheckResult, CheckRun
from dodo_flow.workspace import index
from dodo_flow.workspace.git import Repository
from dodo_flow.workspace.git_tree import GitTree

Verdict = Literal["live-ui-verified", "unit-test-verified", "type-check-only", "verifier-blocked", "verifier-failed"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
"""Strongest first. Only the first two show that the code behaves."""
NOT_VERIFIED = "NOT-VERIFIED"

_BY_WEAKNESS = (*VERDICTS[:-1], NOT_VERIFIED, VERDICTS[-1])
_NOTES = "--ref=flow-ledger"
_RUNS_NO_CODE = re.compile(
    r"^\s*(true|test|\[|grep|rg|ls|cat|echo|cd)(\s|$)"
    r"|\b(mypy|pyright|tsc|ruff|flake8|eslint|biome|prettier|clippy|shellcheck|cargo check|go vet|go build)\b"
    r"|\b(run|make|yarn|pnpm|cargo) (lint|type-?check|build)\s*$"
)
_COULD_NOT_RUN = ("could not run", "not found", "ran over")


class LedgerEvidence(Struct, kw_only=True):
    version: Literal[1] = 1
    source: Literal["flow", "outside"]
    pull_request: int | None
    verdict: Verdict
    evidence: str
    verifier: str
    recorded_by: str = ""
    at: str = ""
    commit: str = ""
    """What it was recorded for. Where `notes.rewriteRef` is set, git copies a note to an amended commit."""


class LedgerEntry(Struct):
    pull_request: int | None
    change: str | None
    commit: str
    verdict: str
    verified: bool
    evidence: list[LedgerEvidence]


def ledger(
    project: Project, pull_request: int | None = None, *, unreadable: list[str] | None = None
) -> list[LedgerEntry]:
    """An entry for each change's present commit, then for every other commit that has evidence from outside."""
    every, supplied = places(project, unreadable), _supplied(project.require_repository())
    present = [each for each in every if each.commit]
    noted = dict.fromkeys((piece.pull_request, commit) for commit, pieces in supplied.items() for piece in pieces)
    others = (place for number, commit in noted for place in _at(every, number, commit) if place not in present)
    return [
        _entry(project, each, supplied) for each in (*present, *others) if pull_request in (None, each.pull_request)
    ]


def look_up(project: Project, pull_request: int, revision: str | None = None) -> LedgerEntry:
    """The weakest entry among a pull request's changes, at `revision` or else at the tip of its branch.

    A change that cannot be read, which may be among them, leaves no verdict.
    """
    every, repository = places(project), project.require_repository()
    if revision:
        wanted = _at(every, pull_request, _commit(repository, revision))
    elif not (wanted := [each for each in every if each.pull_request == pull_request and each.commit]):
        raise UsageError(f"No change here has the branch of pull request {pull_request}", "Name the commit as well.")
    return max(entries_for(project, wanted), key=lambda each: _BY_WEAKNESS.index(each.verdict))


def entries_for(project: Project, wanted: list[WorkPlace]) -> list[LedgerEntry]:
    supplied = _supplied(project.require_repository())
    return [_entry(project, each, supplied) for each in wanted]


def record(
    project: Project, pull_request: int, revision: str, verdict: Verdict, evidence: str, verifier: str
) -> LedgerEntry:
    repository, name = project.require_repository(), person.name(project)
    commit = _commit(repository, revision)
    supplied = LedgerEvidence(
        source="outside",
        pull_request=pull_request,
        verdict=verdict,
        evidence=as_text(evidence, "evidence"),
        verifier=as_text(verifier or name, "verifier"),
        recorded_by=name,
        at=receipts.now(),
        commit=commit,
    )
    places(project)  # What would refuse the answer refuses before anything is recorded.
    project.local.create()
    # git reads the old note and then moves the ref, so two at once could lose one.
    with mutex.held(project.local.path / "ledger.lock"):
        _supplied(repository)  # A damaged ledger is refused, and not added to.
        repository.git("notes", _NOTES, "append", "--file=-", commit, stdin=msgspec.json.encode(supplied))
    return look_up(project, pull_request, commit)


def _at(every: list[WorkPlace], pull_request: int | None, commit: str) -> list[WorkPlace]:
    """The pull request's changes, at that commit. If none is active, one place with no name."""
    own = [replace(each, commit=commit) for each in every if pull_request and each.pull_request == pull_request]
    return own or [WorkPlace("", commit=commit, pull_request=pull_request)]


def _entry(project: Project, place: WorkPlace, supplied: dict[str, list[LedgerEvidence]]) -> LedgerEntry:
    """The entry for one place. The latest outside evidence replaces earlier pieces, but nothing outweighs a failure."""
    outside = [each for each in supplied.get(place.commit, []) if each.pull_request == place.pull_request][-1:]
    evidence = [*(_own(project, place) if place.id and place.commit else ()), *outside]
    verdicts = sorted((each.verdict for each in evidence), key=VERDICTS.index)
    verdict = "verifier-failed" if "verifier-failed" in verdicts else verdicts[0] if verdicts else NOT_VERIFIED
    return LedgerEntry(place.pull_request, place.id or None, place.commit, verdict, verdict in VERDICTS[:2], evidence)


def _own(project: Project, place: WorkPlace) -> Iterator[LedgerEvidence]:
    """The results of the checks that the commit's plan names, on exactly the commit's code."""
    repository, now, commit = project.require_repository(), Change(project, place.id), place.commit
    checks = (name for name, spec in now.workflow.targets.items() if spec.type == "check")
    if not any(now.notes(name).has(CheckRun) for name in checks):
        return
    # A fetched note, or the code host, may name a commit that was never fetched.
    if repository.git.maybe("cat-file", "-e", commit) is None:
        return
    then = project.seen_through(GitTree.of_commit(repository, commit))
    assessment = Assessment(Change.of(then, place.id) if place.id in then.change_ids() else now)
    code = index.code_key_of(repository, commit)
    for target in assessment.targets.values():
        if target.kind == "check" and follows_tasks(assessment.change, target):
            run = now.notes(target.id).get(CheckRun, assessment.checks_key(target, code))
            if run and run.results:
                said = "; ".join(f"`{each.command}` {each.shortfall or 'passed'}" for each in run.results)
                yield LedgerEvidence(
                    source="flow",
                    pull_request=place.pull_request,
                    verdict=_grade(run.results),
                    evidence=said,
                    verifier=target.id,
                )


def _grade(results: list[CheckResult]) -> Verdict:
    if kinds := [each.kind for each in results if each.shortfall]:
        return "verifier-blocked" if all(each in _COULD_NOT_RUN for each in kinds) else "verifier-failed"
    commands = (part for each in results for part in re.split(r"&&|\|\||[;|\n]", each.command) if part.strip())
    return "type-check-only" if all(map(_RUNS_NO_CODE.search, commands)) else "unit-test-verified"


def _supplied(repository: Repository) -> dict[str, list[LedgerEvidence]]:
    """The evidence in git's notes, by commit and oldest first. Whatever a note claims, it counts as from outside."""
    found = {}
    for commit, note in _notes(repository):
        try:
            pieces = msgspec.json.Decoder(LedgerEvidence).decode_lines(note)
        except msgspec.DecodeError as error:
            fix = f"Mend it with: git notes {_NOTES} edit {commit}"
            raise FlowError(f"The ledger's note on {commit[:12]} is damaged ({error})", fix) from None
        own = (replace(each, source="outside") for each in pieces if each.commit in ("", commit))
        found[commit] = sorted(own, key=lambda each: each.at)
    return found


def _notes(repository: Repository) -> Iterator[tuple[str, bytes]]:
    """Each commit with its note, from two processes however many there are."""
    listed = repository.git("notes", _NOTES, "list")
    stream = io.BytesIO(repository.git("cat-file", "--batch=%(rest) %(objectsize)", stdin=listed))
    for heading in stream:
        commit, size = heading.split()
        yield commit.decode(), stream.read(int(size) + 1)


def _commit(repository: Repository, revision: str) -> str:
    if commit := repository.git.maybe("rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}"):
        return commit
    raise UsageError(f"There is no commit '{revision}' in this repository", "If it is on a remote, run: git fetch")
