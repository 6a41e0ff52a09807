"""`flow export report` tells the truth of a change, and keeps users' text as text."""

from markdown_it import MarkdownIt

from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.ops.export.report import report
from dodo_flow.ops.views.trace import trace
from tests.support.sflow import SPEC, TASKS


def traced(scenario):
    found = trace(Assessment(Change.of(Project.open(scenario.root))))
    return found, {thread.requirement: thread for thread in found.threads}


def test_each_requirement_leads_to_its_commit_and_check_and_gaps_are_marked(closed):
    found, threads = traced(closed)
    [task] = threads["calc/two"].tasks
    assert [each.id for each in task.commits] == [closed.git("log", "--format=%h", "--", "calc/two.sh")]
    assert [(each.command, each.result) for each in task.checks] == [("sh tests/two.sh", "passed")]
    assert (task.proof, found.gaps) == ("red, then green", 0)

    closed.git("reset", "--soft", closed.git("rev-list", "--max-parents=0", "HEAD"))
    closed.commit("Squashed")
    closed.replace(SPEC, "SHALL return 1", "SHALL return 5")
    closed.write(SPEC, closed.read(SPEC) + "### Requirement: three\n\nIt SHALL be.\n")
    found, threads = traced(closed)
    assert [each.subject for each in threads["calc/two"].tasks[0].commits] == ["Squashed"]
    assert threads["calc/one"].tasks[0].gaps[0].startswith("stale: ")
    assert threads["calc/three"].gaps == ["no task covers it"]
    assert [each.holds for each in found.rulings] == [False] * 3


def test_markup_and_escapes_stay_text_in_both_forms(closed):
    closed.replace(TASKS, "Build one", "Build one <script>x</script> | [a](//b) \x1b[31m")
    closed.flow("export", "report")
    markdown = MarkdownIt().enable("table").render(closed.flow("export", "report", "-o", "-").stdout)
    for page in (closed.read("flow-report.html"), markdown):
        assert "Build one &lt;script&gt;x&lt;/script&gt; | [a](//b) \\x1b[31m" in page
        assert not any(each in page for each in ("<script", "\x1b", "href=", "src="))


def test_only_an_earlier_report_is_replaced_and_an_unreadable_change_is_named(folder):
    folder.write("openspec/changes/broken/flow.lock", "<<<<<<< ours\n")
    folder.write("notes.md", "Mine.\n")
    assert "may hold your work" in folder.flow("export", "report", "-o", "notes.md", exit=1).output
    assert folder.read("notes.md") == "Mine.\n"
    folder.write("report.md", "<!-- flow export report -->\nOld.\n")
    folder.flow("export", "report", "-o", "report.md")
    assert "## broken: unreadable" in folder.read("report.md")


def test_changes_that_are_only_ticked_are_only_named(folder):
    for name, mark in (("done", "x"), ("open", " ")):
        folder.write(f"openspec/changes/{name}/tasks.md", f"- [{mark}] 1.1 Do it\n")
    project = Project.open(folder.root)
    for form in ("html", "markdown"):
        page = report(project, None, form)
        assert "claimed and not proven: done." in page
        assert ("0 of 1 tasks ticked" in page, "1 of 1 tasks ticked" in page) == (True, False)
    assert "1 of 1 tasks ticked" in report(project, "done", "html")
