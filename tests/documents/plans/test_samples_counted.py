"""Nothing of a public plan goes missing. The source is counted with patterns of this file, and no reader of flow's."""

import re
from collections import Counter

import pytest

from dodo_flow.base import dag
from dodo_flow.graph.project import Project
from dodo_flow.ops.import_plan import import_plan
from tests.support.project import shared

BOX = re.compile(r"^ *[-*] \[(.)\]\*? ~*(?:(T\d+\w?|\d+(?:\.\d+)+[a-z]?|\d+(?=\.))[.:]?(?: |(?=（)))?(.*)")
TAG = re.compile(r"(?ms)^ *<(task|feature)\b([^>]*)>(.*?)</\1>")


def words(text):
    return " ".join(re.findall(r"[^\W_]+", text))


def numbers(text):
    return {tuple(map(int, each.split("-"))) for each in re.findall(r"\d+-\d+", text)}


def tagged(text):
    """Each task's id, title, whether it is a person's, and what it says it depends on."""
    for _, attributes, inside in TAG.findall(text):
        given = dict(re.findall(r'(\w+)="([^"]*)"', attributes))
        name = given.get("title") or re.search(r"<(?:name|title)>(.*?)<", inside)[1]
        number, title = re.match(r"(?:Task (\w+): )?(.*)", name).groups()
        yield (
            given.get("id", number),
            title,
            "checkpoint" in attributes,
            re.findall(r"\w+", given.get("depends_on", "")),
        )


def boxes(text):
    """Each box outside the fences: its line, whether it is ticked, its id and its words."""
    is_fenced = False
    for number, line in enumerate(text.split("\n"), 1):
        is_fenced ^= line.lstrip().startswith("```")
        if not is_fenced and (found := BOX.match(line)) and found[1] != "P":
            yield number, found[1] in "xX", found[2], found[3]


def account_for(text, result, counted):
    items, tasks = {item.id: item for item in result.change.items}, {task.id: task for task in result.plan.tasks}
    notes = " ".join(result.plan.notes)
    before = {name: task.after for name, task in tasks.items()}
    named = {
        each.strip() for listed in re.findall(r": (?:line )?([^:]*?)\.(?= |$)", notes) for each in listed.split(",")
    }
    titles = Counter(words(item.text.partition("\n")[0]) for item in items.values())

    for name, title, is_a_persons, earlier in tagged(text):
        assert titles[words(title)], title
        assert name is None or words(items[name].text).startswith(words(title))
        assert not is_a_persons or tasks[name].kind == "manual"
        assert not earlier or set(earlier) <= dag.ancestors(before, name)
        counted.update(tasks=1, ids=bool(name), people=is_a_persons, dependencies=len(earlier))
    asked = len(re.findall(r"<task[^>]*checkpoint|<human-check", text))
    assert sum(task.kind == "manual" for task in tasks.values()) >= asked

    kept, headed = 0, re.findall(r"(?m)^#+ Task (\d+):", text)
    for line, is_ticked, name, title in () if TAG.search(text) else boxes(text):
        mark = " (ticked)" * is_ticked
        if not {f"{line}{mark}", f"line {line}{mark}", f"{name}{mark}"} & named or name in items:
            same = [items[name]] if name in items and f"(a second {name})" not in notes else items.values()
            holders = [item for item in same if words(title) in words(item.text)]
            step = f"[{'x' if is_ticked else ' '}] {title}"
            assert any(item.done == is_ticked or step in item.text for item in holders), (line, title)
            kept += 1
        earlier = re.findall(r"T\d+\w?", "".join(re.findall(r"\(depends on ([^)]*)", title)))
        assert all(each in dag.ancestors(before, name) or f"{name} depends on {each}" in notes for each in earlier)
        counted.update(tasks=1, ids=bool(name), ticks=is_ticked, dependencies=len(earlier))
    assert TAG.search(text) or (list(items) == headed if headed else len(items) == kept)

    others = numbers("".join(re.findall(r"(?m)^depends_on:.*(?:\n +- .*)*", text)))
    assert others <= numbers(notes + " ".join(result.change.dependencies))
    counted.update(dependencies=len(others))


@pytest.mark.parametrize(
    ("kind", "pattern", "has"),
    [
        ("gsd", "*PLAN.md", {"tasks", "ids", "dependencies", "people"}),
        ("speckit", "tasks.md", {"tasks", "ids", "ticks", "dependencies"}),
        pytest.param("openspec", "tasks.md", {"tasks", "ids", "ticks"}, marks=pytest.mark.slow),
    ],
)
def test_each_task_tick_id_dependency_and_human_step_is_in_the_change_or_its_notes(folder, kind, pattern, has):
    counted = Counter()
    for number, path in enumerate(sorted(shared(f"samples/{kind}").rglob(pattern))):
        text = path.read_text()
        if TAG.search(text) or any(boxes(text)):
            account_for(text, import_plan(Project.open(folder.root), path, f"c{number}", dry_run=True), counted)
    assert has <= set(+counted)
