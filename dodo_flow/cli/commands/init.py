import sys

import click

from dodo_flow.base.errors import UsageError
from dodo_flow.base.settings.agents import KNOWN_PROGRAMS
from dodo_flow.base.settings.loading import load_settings
from dodo_flow.base.tree import Checkout
from dodo_flow.cli.output import say
from dodo_flow.ops.init import (
    agents_on_path,
    mark_locks_as_generated,
    name_agent,
    settings_above,
    settings_path,
    write_settings,
)
from dodo_flow.workspace.ecosystems.project_files import Routine
from dodo_flow.workspace.ecosystems.recognition import routine_of

_NEED_A_PROGRAM = {"acp": "[gemini, --acp]", "command": "[./my-agent]"}
"""The kinds of agent that a name alone does not set up, each with an example of its `run`."""


class _AgentChoice(click.Choice[str]):
    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if example := _NEED_A_PROGRAM.get(value):
            setting = f"agents: {{default: {{use: {value}, run: {example}}}}}"
            fix = f"Run `flow init` with no --agent, and put this in the file, with your own program: {setting}"
            raise UsageError(f"An agent of the kind '{value}' needs the program to run", fix)
        return super().convert(value, param, ctx)


_AGENTS = _AgentChoice(["manual", *KNOWN_PROGRAMS])


@click.command("init")
@click.option("--agent", type=_AGENTS, help="Who does the work. The default, manual, spends nothing.")
@click.option("--check", metavar="COMMAND", help="The project's test command, or '' for none.")
@click.option("--user", is_flag=True, help="Write your own settings, which lie under every project's.")
@click.option("-y", "--yes", is_flag=True, help="Take the defaults without being asked.")
def command(agent: str | None, check: str | None, user: bool, yes: bool) -> None:
    """Write a first flow.yaml. Nothing else needs one.

    It offers the agents that are on PATH and the project's test command, and writes the commands that install and
    compile the project. It follows Conventional Commits where the repository does, and marks flow's locks as
    generated in .gitattributes. It never overwrites a file.

    \b
    Examples:
      flow init
      flow init --agent claude --check "pytest -q"
      flow init --user --agent codex
    """
    if user and check:
        raise UsageError("A check belongs to a project", "Leave out --user or --check.")
    path = settings_path(user=user)
    if path.exists() and agent is None and check is None:
        say(f"{path} exists already, and is left as it is. Run: flow config")
        return
    if path.exists() and agent and check is None:
        name_agent(path, agent)
        say(f"{path} now names {agent}. Run: flow doctor")
        return
    found = agents_on_path()
    routine = Routine() if user else routine_of(path.parent)
    above = None if user else settings_above(path.parent)
    if above and load_settings(Checkout(path.parent)).settings.workspace.setup:
        routine.setup, routine.build = [], []
    if sys.stdin.isatty() and not yes and not path.exists():
        agent = agent or _ask_for_agent(found)
        check = _ask_for_check(routine.checks) if check is None and not user else check
    if check is not None:
        routine.checks = [check] if check.strip() else []
    write_settings(path, agent=agent, routine=routine, user=user)
    say(f"Wrote {path}." + f" It is laid over {above}." * bool(above))
    if not user and (attributes := mark_locks_as_generated(path.parent)):
        say(f"Marked flow's locks as generated in {attributes.name}.")
    for label, commands in {"Set-up": routine.setup, "Build": routine.build, "Check": routine.checks}.items():
        for each in commands:
            say(f"{label}: {each}")
    if agent is None and not above:
        offer = (
            f"Found {', '.join(found)}: choose one with `flow init --agent {found[0]}`."
            if found
            else f"None of {', '.join(KNOWN_PROGRAMS)} is on PATH."
        )
        say(f"It names no agent. With none, flow prints each prompt and spends nothing. {offer}")
    say(f'Next: {"" if user else "commit it, "}run flow doctor, then flow new ID "what you want"')


def _ask_for_agent(found: list[str]) -> str | None:
    if not found:
        return None
    answer: str = click.prompt("Agent", type=click.Choice(["manual", *found]), default="manual")
    return None if answer == "manual" else answer


def _ask_for_check(offered: list[str]) -> str | None:
    """None takes the offer."""
    if offered and click.confirm(f"Check every commit with `{'` and `'.join(offered)}`?", default=True):
        return None
    answer: str = click.prompt("Test command (Enter for none)", default="", show_default=False)
    return answer
