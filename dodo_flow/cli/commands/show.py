import click

from dodo_flow.cli.openspec_output import failures_as_json, item_options, say_document
from dodo_flow.cli.output import say, say_diff
from dodo_flow.ops.openspec import show
from dodo_flow.ops.openspec.items import Kind, OpenSpecError, kind_of, open_tree, project_root

_EXAMPLES = """\b
Examples:
  flow show due-dates --diff     a proposal, and what it does to each requirement
  flow show todo --json -r 2     the second requirement of a main spec
"""


@click.command(epilog=_EXAMPLES)
@click.argument("name", required=False)
@click.option("--diff", is_flag=True, help="Compare a change's requirements with the main specs.")
@click.option("--no-scenarios", "--requirements", is_flag=True, help="Leave the scenarios out of a spec's JSON.")
@click.option("-r", "--requirement", type=int, metavar="N", help="Put only the Nth requirement in a spec's JSON.")
@click.option("--deltas-only", "--requirements-only", is_flag=True, expose_value=False, hidden=True)
@item_options
def command(
    name: str | None, diff: bool, no_scenarios: bool, requirement: int | None, kind: Kind | None, as_json: bool
) -> None:
    """Show a change's proposal or a main spec."""
    root = project_root()
    with failures_as_json(as_json, "show_error", root):
        if name is None:
            raise OpenSpecError("item_required", "Nothing was named to show", "'flow list' gives the names.")
        tree = open_tree(root)
        is_spec = kind_of(tree, name, kind) == "spec"
        if as_json and is_spec:
            say_document(show.spec_json(tree, name, scenarios=not no_scenarios, only=requirement), root)
        elif as_json:
            say_document(show.change_json(tree, name, diff=diff), root)
        elif is_spec:
            say(show.spec_text(tree, name))
        else:
            say(show.proposal_text(tree, name))
            say_diff("\n".join(show.change_diff(tree, name)) if diff else "")
