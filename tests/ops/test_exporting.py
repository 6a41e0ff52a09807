import html
import json
import re

import pytest
import yaml
from markdown_it import MarkdownIt

from dodo_flow.base.errors import FlowError
from dodo_flow.documents.markdown.escaping import mermaid_label
from dodo_flow.documents.plans import workflow_json
from dodo_flow.documents.plans.step_pages import overview
from dodo_flow.graph.definition.workflow import built_in_names, resolve
from dodo_flow.graph.project import Project
from dodo_flow.ops.export.files import export_claude, export_json, export_page, require_checks
from dodo_flow.ops.export.report import write_report
from dodo_flow.ops.export.steps import steps_of
from dodo_flow.ops.import_plan import import_plan
from tests.support.plans import GSD, SPEC_KIT, node, workflow


def steps(folder, text, name="workflow.json"):
    return steps_of(Project.open(folder.root), None, folder.write(name, text.encode()), None)


def to_claude(folder, *nodes):
    return export_claude(Project.open(folder.root), steps(folder, workflow(*nodes)), None)


def test_a_change_is_exported_in_each_form(folder):
    change = import_plan(Project.open(folder.root), folder.write("PLAN.md", GSD.encode()), "calc").change
    for form in ("claude", "workflow", "markdown"):
        folder.flow("export", form)
    assert "sh tests/two.sh" in folder.read(".claude/commands/calc-2.md")
    assert '  n1["Build two"]\n  n0 --> n1\n' in folder.read("WORKFLOW.md")
    first, second = workflow_json.read("workflow.json", folder.read("workflow.json")).tasks
    assert (first.checks[0].run, second.after) == (change.tasks[0].checks[0].run, ("calc-1",))
    assert "calc/one.sh, tests/one.sh" in first.text


def test_every_built_in_workflow_exports_as_a_valid_workflow_json(folder):
    for name in (name for name in built_in_names() if resolve(name, {}).scope == "change"):
        exported = steps_of(Project.open(folder.root), None, None, name)
        assert workflow_json.parse(name, workflow_json.render(exported).decode()) == (exported, [])


def test_a_persons_files_are_left_alone_and_flows_own_are_kept_current(folder):
    folder.write(".claude/commands/theirs.md", "Mine.\n")
    names = ["theirs", "edited", "changed", "gone"]
    assert to_claude(folder, *map(node, names), node("helper", kind="agent")).kept == [".claude/commands/theirs.md"]
    assert yaml.safe_load(folder.read(".claude/agents/helper.md").split("---")[1])["name"] == "helper"
    folder.replace(".claude/commands/edited.md", "Do edited.", "My words.")

    again = to_claude(folder, *(node(name, "make") for name in names[:3]))
    assert again.written == [".claude/commands/changed.md"]
    assert again.removed == [".claude/agents/helper.md", ".claude/commands/gone.md"]
    assert folder.read(".claude/commands/theirs.md") == "Mine.\n"
    assert "My words." in folder.read(".claude/commands/edited.md")


def test_pages_belong_to_a_plans_file_and_follow_it_when_it_moves(folder):
    def export(path, *nodes):
        folder.write(path, workflow(*nodes))
        return folder.flow("export", "claude", "-f", path, exit=None)

    to_claude(folder, node("first", "make"))  # Such a page names no file.
    assert export("my plan.json", node("first")).stdout == "Wrote .claude/commands/first.md\n"
    other = export("other.json", node("first", "make"), node("second"))
    assert (other.returncode, other.stdout) == (1, "Wrote .claude/commands/second.md\n")
    (folder.root / "my plan.json").unlink()
    assert export("moved.json", node("first", "make")).stdout == "Wrote .claude/commands/first.md\n"


@pytest.mark.parametrize("export", [export_json, export_page])
def test_a_file_of_unknown_origin_is_replaced_only_by_force(folder, export):
    graph, file = steps(folder, workflow(node("a"))), folder.write("out", "Mine.\n")
    with pytest.raises(FlowError, match="--force"):
        export(graph, file, force=False)
    assert file.read_text() == "Mine.\n"
    assert export(graph, file, force=True).written
    assert export(graph, file, force=False).current


def test_titles_stay_text_in_the_graph(folder):
    page = overview(steps(folder, workflow(node("end", title='A "b"] --> <c>\n```'))))
    assert '  n0["A #34;b#34;#93; --#62; #60;c#62; #96;#96;#96;"]\n```\n' in page


def test_a_workflow_json_is_exported_as_it_was_read(folder):
    text = workflow(node("a", model="planner"), node("b", kind="agent"), edges=[("a", "b")])
    assert json.loads(workflow_json.render(steps(folder, text))) == json.loads(text)


def test_a_plan_with_no_commands_is_no_workflow_json(folder):
    with pytest.raises(FlowError, match="needs a command"):
        require_checks(steps(folder, SPEC_KIT, "tasks.md"))


@pytest.mark.parametrize("text", ["Set direction TB", "style a:#b;", "classDef a:#b;", "fa:fa-user", "__init__"])
def test_mermaid_finds_none_of_its_own_words_in_a_label(text):
    label = mermaid_label(text)
    assert not any(word in label for word in ("direction ", "style", "classDef", "fa:fa-", '"_', '_"'))
    assert re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) == f'"{text}"'


@pytest.mark.parametrize("goal", ["```\nopen", "<!-- open", "<script>x</script>", "Return a List<Item>", "a\r```"])
def test_no_step_hides_its_own_text_or_the_next_step(folder, goal):
    page = overview(steps(folder, workflow(node("a", goal=goal, title="<b>"), node("b"), name="<i>")))
    shown = MarkdownIt().render(page)
    assert html.escape(goal.replace("\r", "\n")) in shown
    assert "<h2>b</h2>" in shown
    assert not any(tag in shown for tag in ("<b>", "<i>"))


def test_a_commands_page_runs_nothing_and_reads_nothing_outside(folder):
    to_claude(folder, node("a", title="A --- b", goal="!`date` $1 @~/notes @/etc/hosts @a/../../b @src/a.py"))
    _, front, body = folder.read(".claude/commands/a.md").split("---", 2)
    assert yaml.safe_load(front)["description"].endswith("(a step of Smoke test)")
    assert "! `date` \\$1 @ ~/notes @ /etc/hosts @ a/../../b @src/a.py" in body


def test_no_link_leads_an_export_out_of_the_project(folder, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (folder.root / ".claude").symlink_to(outside)
    with pytest.raises(FlowError, match="leads outside the project"):
        to_claude(folder, node("a"))
    (link := folder.root / "flow-report.html").symlink_to(outside / "report")
    with pytest.raises(FlowError, match="is a link"):
        write_report(link, "A report", force=False)
    assert list(outside.iterdir()) == []


def test_a_plans_prose_is_exported_with_its_steps(folder):
    assert "Keep the API." in overview(steps(folder, f"{GSD}<context>Keep the API.</context>", "PLAN.md"))
