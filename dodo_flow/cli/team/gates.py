from collections.abc import Iterator

import click

from dodo_flow.cli.options import change_option, json_option
from dodo_flow.cli.output import option_lines
from dodo_flow.cli.team._shared import Listing, naming_unreadable, only_change_option, show
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.ops.team.gates import Gate, gates, park, resolve


@click.group("gates", cls=Listing)
def command() -> None:
    """Questions that wait for a person.

    \b
    Examples:
      flow team gates
      flow team gates park design "Which store?" -o Postgres -o Redis --default Postgres
      flow team gates resolve design Postgres
    """


@command.command("list")
@only_change_option
@json_option
def list_gates(change: str | None, as_json: bool) -> None:
    """List the open questions and approvals."""
    with naming_unreadable() as unreadable:
        found = gates(Project.open(), change, unreadable=unreadable)
        nothing = "" if unreadable else "No question is open."
        show(as_json, {"gates": found}, (line for each in found for line in _lines(each)), nothing)


@command.command("park")
@click.argument("name")
@click.argument("question")
@change_option
@click.option("-o", "--option", "options", multiple=True, help="A possible answer; repeat it for each.")
@click.option("--default", "recommendation", default="", help="The answer that you recommend. It decides nothing.")
@json_option
def park_gate(
    name: str, question: str, change: str | None, options: tuple[str, ...], recommendation: str, as_json: bool
) -> None:
    """Leave a question for a person.

    If NAME is a target, that target waits, and the answer reaches its prompt. Any other NAME holds nothing up.
    """
    gate = park(Change.of(Project.open(), change, [name]), name, question, options, recommendation)
    show(as_json, {"gate": gate}, _lines(gate))


@command.command("resolve")
@click.argument("name")
@click.argument("answer")
@change_option
@json_option
def resolve_gate(name: str, answer: str, change: str | None, as_json: bool) -> None:
    """Answer a question, with an option, its number or any words."""
    gate = resolve(Change.of(Project.open(), change, [name]), name, answer)
    show(as_json, {"gate": gate}, [f"Recorded: {gate.answer}."])


def _lines(gate: Gate) -> Iterator[str]:
    yield f"{gate.change} {gate.name}: {gate.question}{'' if gate.holds_work else ' (holds nothing up)'}"
    yield from option_lines(gate.options, gate.recommendation)
