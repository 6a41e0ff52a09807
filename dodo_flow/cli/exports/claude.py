from pathlib import Path

import click

from dodo_flow.base.errors import Exit
from dodo_flow.cli.exports._steps import show_export, subject_options
from dodo_flow.documents.plans.workflow_json import Kind
from dodo_flow.graph.project import Project
from dodo_flow.ops.export.files import export_claude
from dodo_flow.ops.export.steps import steps_of
from dodo_flow.ops.importing.plan_file import find_plan


@click.command("claude")
@subject_options
@click.option(
    "--as", "kind", type=click.Choice(["command", "agent"]), help="Instead of what the plan says, or command."
)
def command(change: str | None, file: Path | None, workflow: str | None, kind: Kind | None) -> Exit:
    """Each step as a Claude Code command or agent.

    Files go to .claude/commands/ and .claude/agents/. One that you wrote or edited is left as it is.

    \b
    Examples:
      flow export claude -c due-dates
      flow export claude -f workflow.json
      flow export claude --workflow sflow --as agent
    """
    project = Project.open()
    steps = steps_of(project, change, file, workflow)
    return show_export(export_claude(project, steps, kind, find_plan(project, file).origin if file else ""))
