from collections.abc import Iterator

import click

from dodo_flow.base.errors import Exit
from dodo_flow.cli.options import json_option
from dodo_flow.cli.team._shared import Listing, naming_unreadable, pull_request_number, show
from dodo_flow.graph.project import Project
from dodo_flow.ops.team.ledger import VERDICTS, LedgerEntry, Verdict, ledger, look_up, record


@click.group("ledger", cls=Listing)
def command() -> None:
    """Evidence, by pull request and exact commit.

    \b
    Examples:
      flow team ledger --pr 42
      flow team ledger check 42 9fceb02
      flow team ledger record 42 HEAD live-ui-verified "Checked out a cart on staging"
    """


@command.command("list")
@click.option("--pr", type=pull_request_number, help="Only this pull request.")
@json_option
def list_entries(pr: int | None, as_json: bool) -> None:
    """List each change's present commit, and all evidence from outside."""
    with naming_unreadable() as unreadable:
        found = ledger(Project.open(), pr, unreadable=unreadable)
        nothing = "" if unreadable else "The ledger is empty."
        show(as_json, {"entries": found}, (line for each in found for line in _lines(each)), nothing)


@command.command("check")
@click.argument("pr", type=pull_request_number)
@click.argument("commit", required=False)
@json_option
def check(pr: int, commit: str | None, as_json: bool) -> Exit:
    """Exit 0 only if this commit, or the branch's tip, is verified."""
    entry = look_up(Project.open(), pr, commit)
    show(as_json, {"entry": entry}, [*_lines(entry), *([] if entry.evidence else _how_to_verify(entry))])
    return Exit.OK if entry.verified else Exit.FAILED


@command.command("record")
@click.argument("pr", type=pull_request_number)
@click.argument("commit")
@click.argument("verdict", type=click.Choice(VERDICTS), metavar="VERDICT")
@click.argument("evidence")
@click.option("--verifier", default="", help="Who or what checked it.  [default: you]")
@json_option
def record_evidence(pr: int, commit: str, verdict: Verdict, evidence: str, verifier: str, as_json: bool) -> None:
    """Record evidence from outside flow, marked as such.

    VERDICT is live-ui-verified, unit-test-verified, type-check-only, verifier-blocked or verifier-failed.
    """
    entry = record(Project.open(), pr, commit, verdict, evidence, verifier)
    show(as_json, {"entry": entry}, _lines(entry))


def _how_to_verify(entry: LedgerEntry) -> Iterator[str]:
    if entry.change:
        yield "  Its checks have not run here on exactly this code. A file that is not committed counts as code too."
        yield f"  Check the commit out, with nothing uncommitted, and run: flow check checks -c {entry.change}"
    yield f"  For evidence from outside: flow team ledger record {entry.pull_request} {entry.commit[:12]} VERDICT TEXT"


def _lines(entry: LedgerEntry) -> Iterator[str]:
    names = filter(None, [entry.pull_request and f"#{entry.pull_request}", entry.change])
    yield f"{' '.join(map(str, names))} at {entry.commit[:12]}: {entry.verdict}"
    for each in entry.evidence:
        source = "run by flow" if each.source == "flow" else f"from outside, by {each.verifier}"
        yield f"  {each.verdict}, {source}: {each.evidence}"
