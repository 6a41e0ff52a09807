import click

from dodo_flow.base.errors import Exit
from dodo_flow.base.text import visible_line
from dodo_flow.cli.openspec_output import failures_as_json, item_options, say_document
from dodo_flow.cli.output import count, say
from dodo_flow.ops.openspec import validate
from dodo_flow.ops.openspec.items import Kind, OpenSpecError, open_tree, project_root
from dodo_flow.ops.roots.covering import in_each_root

_EXAMPLES = """\b
Examples:
  flow validate due-dates           one change or main spec
  flow validate --all --strict      everything, with warnings as failures
  flow validate --changes --json    for scripts, in OpenSpec's format
"""


@click.command(epilog=_EXAMPLES)
@click.argument("name", required=False)
@click.option("--all", "everything", is_flag=True, help="Every active change and main spec.")
@click.option("--changes", is_flag=True, help="Every active change.")
@click.option("--specs", is_flag=True, help="Every main spec.")
@click.option("--archived", is_flag=True, help="Check only that archived changes have finished their tasks.")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--report", type=click.Choice(["full", "findings"]), help="'findings' leaves out the clean items.")
@click.option("--concurrency", expose_value=False, hidden=True)
@item_options
def command(
    name: str | None,
    everything: bool,
    changes: bool,
    specs: bool,
    archived: bool,
    strict: bool,
    report: str | None,
    kind: Kind | None,
    as_json: bool,
) -> Exit:
    """Check changes and main specs, as `openspec validate` does."""
    root = project_root()
    asked: dict[Kind, bool] = {"change": everything or changes, "spec": everything or specs}
    kinds = [each for each in asked if asked[each]]
    scope = "archived" if archived else "all" if len(kinds) > 1 else "changes" if changes else "specs"
    with failures_as_json(as_json, "validate_error", root):
        if report and (name or archived == bool(kinds)):
            fix = "Give it --all, --changes, --specs or --archived, and no name."
            raise OpenSpecError("invalid_validation_report_request", "--report needs one scope", fix)
        if archived:
            verdicts, kinds = in_each_root(root, lambda each: validate.validate_archived(open_tree(each))), ["change"]
        elif kinds:
            verdicts = in_each_root(root, lambda each: validate.validate_active(each, kinds, strict=strict))
        elif name:
            verdicts = validate.validate_named(open_tree(root), name, kind, strict=strict)
            kinds = [verdicts[0].kind]
        else:
            open_tree(root)  # As in OpenSpec, a missing root is the first thing to be said.
            raise OpenSpecError("item_required", "Nothing was named to validate", "Give a name, or --all.")
    if as_json:
        say_document(validate.report(verdicts, kinds, scope if report == "findings" else None), root)
    else:
        _print(verdicts, clean_too=report != "findings")
    return Exit.OK if all(verdict.valid for verdict in verdicts) else Exit.FAILED


def _print(verdicts: list[validate.Verdict], *, clean_too: bool) -> None:
    for verdict in verdicts:
        # Among many items, advice on style would bury what matters.
        shown = [each for each in verdict.findings if len(verdicts) == 1 or each.level != "INFO" or not each.locator]
        if shown or clean_too:
            lines = [
                f" {verdict.kind}/{visible_line(verdict.id)}",
                *(f"    {each.level.lower()}: {each}" for each in shown),
            ]
            mark, colour = ("✓", "green") if verdict.valid else ("✗", "red")
            say("\n".join(lines), label=mark, colour=colour)
    passed = sum(verdict.valid for verdict in verdicts)
    say(f"Totals: {passed} passed, {len(verdicts) - passed} failed ({count(len(verdicts), 'item')})")
