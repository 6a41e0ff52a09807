"""Input past a limit is refused, and input that once took quadratic time or worse no longer does."""

import re

import pytest

from dodo_flow.base import patterns
from dodo_flow.base.errors import UnreadableError, suggest
from dodo_flow.base.yaml_file import YamlFile
from dodo_flow.documents.markdown.edits import hand_edit
from dodo_flow.documents.plans.formats import read_plan
from dodo_flow.documents.plans.paths import mentioned_paths
from dodo_flow.documents.tasks.checklist import with_ticks
from dodo_flow.documents.tasks.task import Task
from dodo_flow.graph.task_order import ordered
from tests.support.capped import capped

LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


def test_a_million_opening_brackets_are_refused_by_line(folder):
    folder.write("flow.yaml", "\nchecks: " + "[" * 1_000_000)
    done = capped(folder, "status")
    assert done.returncode
    # Newer versions of libyaml have a limit of their own, which comes first.
    assert re.search("flow.yaml:2: .*(50 levels|nesting depth)", done.output)


def test_check_says_what_is_ignored_in_openspecs_config(folder):
    folder.write("openspec/config.yaml", f"context: {'word ' * 20_000}")
    assert "'context' is over 50 KiB, so it is ignored" in folder.flow("check").output


@pytest.mark.parametrize(
    "text", ["- " * 60 + "a", "&a [*a]", f"- &a {'x' * 100_000}\n" + "- *a\n" * 200], ids=["deep", "endless", "wide"]
)
def test_yaml_that_expands_too_far_is_refused(text):
    with pytest.raises(UnreadableError, match="expands to over"):
        YamlFile("a.yaml", text)


def test_aliases_in_a_key_are_not_expanded():
    assert YamlFile("a.yaml", f"? {{{LAUGHS.replace(chr(10), ', ')}}}\n: b").data == {"(a list or mapping)": "b"}


@pytest.mark.parametrize(("piece", "path"), [("*a", "a" * 200), ("**/", "a/" * 100 + "a"), ("a**/", "a/" * 100 + "a")])
def test_a_pattern_with_many_wildcards_is_not_tried_in_every_way(piece, path):
    assert not patterns.matches(path, [f"{piece * 30}b"])
    assert patterns.matches(f"{path}b", [f"{piece * 30}ab" if "/" in piece else f"{piece * 30}b"])


def test_tasks_that_write_one_file_form_a_chain():
    tasks = [Task(str(n), writes=("src/all.py", f"tests/{n}.py")) for n in range(2000)]
    assert [before for _, before in ordered(tasks)] == [[], *([str(n)] for n in range(1999))]


def test_a_task_follows_each_earlier_one_that_may_write_its_files():
    writes = {"a": "src/a.py", "b": "src/b.py", "docs": "docs", "all": "src/*.py", "again": "src/a.py"}
    tasks = [*(Task(name, writes=(path,)) for name, path in writes.items()), Task("check", "check")]
    links = {task.id: before for task, before in ordered(tasks) if before}
    assert links == {"all": ["a", "b"], "again": ["all"], "check": ["docs", "again"]}


def test_a_near_name_is_found_among_thousands():
    assert suggest("task-1500x", (f"task-{n}" for n in range(2000))) == "Did you mean 'task-1500'?"


def test_very_long_lines_and_numbers_are_read():
    assert mentioned_paths(f"{'a/' * 200_000}a and src/a.py") == ["src/a.py"]
    plan = f"<task><name>A</name><action>B</action><depends_on>{'a' * 300_000}</depends_on></task>"
    assert len(read_plan("PLAN.md", plan).tasks) == 1
    assert with_ticks(b"\xef\xbb\xbf- [ ] 1.1 A", {"1.1": True}) == b"\xef\xbb\xbf- [x] 1.1 A"
    assert hand_edit("a\nb", "a\nb", f"2-{'9' * 5000}").lines_in("a\nb") == "2"
