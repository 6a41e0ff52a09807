import click

from dodo_flow.base.errors import Exit
from dodo_flow.cli.options import json_option
from dodo_flow.cli.output import count, say, say_json
from dodo_flow.graph.project import Project
from dodo_flow.ops.doctor.examination import examine

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}
_LABEL_WIDTH = 9


@click.command("doctor")
@json_option
def command(as_json: bool) -> Exit:
    """Find what would stop a build, at no cost.

    It looks at the settings, git, the sandbox and each agent's program, and runs the project's set-up and
    checks in a fresh workspace. It does not try any login, which would take a paid call.

    \b
    Examples:
      flow doctor
      flow --config ci.yaml doctor --json
    """
    results = []
    for result in examine(Project.open()):
        results.append(result)
        if not as_json:
            message = result.message.replace("\n", "\n" + " " * _LABEL_WIDTH)
            say(
                f"{result.subject}: {message}",
                label=result.state.ljust(_LABEL_WIDTH),
                colour=_COLOURS.get(result.state),
            )
    failures = sum(result.state == "failed" for result in results)
    if as_json:
        say_json({"version": 1, "ok": not failures, "results": results})
    else:
        say(f"\nMend {count(failures, 'problem')}, then run: flow doctor" if failures else "\nReady to build.")
    return Exit.FAILED if failures else Exit.OK
