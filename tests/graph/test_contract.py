import textwrap

import pytest

from dodo_flow.base import patterns
from dodo_flow.documents.tasks.checklist import read_checklist
from dodo_flow.documents.tasks.contract import check_tasks, read_contract, with_wider_writes


def contract(block):
    return f"## Task Batches\n\n```yaml\n{textwrap.dedent(block).strip()}\n```\n"


def findings(block, checklist, requirements=("a/One",)):
    return check_tasks(
        read_contract("c.md", contract(block)),
        checklist=("tasks.md", read_checklist(checklist)),
        requirements=dict.fromkeys(requirements, ("spec.md", 3)),
        resolves=lambda name: name in requirements,
    )


def test_every_fault_is_reported_at_once_at_its_line():
    block = """
        tasks:
          - {id: "1.1", covers: [a/One], after: ["1.2"], writes: [a], checks: [x]}
          - {id: "1.2", covers: [a/One], after: ["1.1", "1.2", "9"], writes: [../b], checks: [x]}
          - {id: "1.2", covers: [a/Nope], writes: [flow.yaml], check: [x]}
          - {id: "1.7", kind: manaul}
    """
    found = findings(block, "- [ ] 1.1 a\n- [ ] 1.2 b\n- [ ] 1.3 c\n", ("a/One", "a/Two"))
    reported = [(each.line, each.message) for each in found]
    for line, words in [
        (4, "'1.3' (tasks.md:3) is open"),
        (6, "comes after itself"),
        (6, "no task '9'"),
        (6, "outside the project"),
        (7, "two entries"),
        (7, "unknown key 'check'"),
        (7, "no task may write"),
        (7, "names no requirement"),
        (8, "cannot be 'manaul'"),
        (8, "tasks.md has no task '1.7'"),
    ]:
        assert any(at == line and words in message for at, message in reported), (words, reported)


def test_a_cycle_is_shown_as_a_path():
    block = "tasks:\n- {id: 1.1, after: 1.10, kind: manual}\n- {id: 1.10, after: 1.1, kind: manual}"
    (found,) = findings(block, "- [ ] 1.1 a\n- [ ] 1.10 b\n", ())
    assert found.message in (
        "tasks wait for each other: 1.1 -> 1.10 -> 1.1",
        "tasks wait for each other: 1.10 -> 1.1 -> 1.10",
    )


@pytest.mark.parametrize(("earlier", "level"), [("", "ERROR"), ("- [x] 0.1 before\n", "WARNING")])
def test_an_uncovered_requirement_only_warns_where_work_was_done_before(earlier, level):
    block = "tasks:\n- {id: 1.1, covers: a/One, writes: a, checks: [x]}"
    (found,) = findings(block, f"{earlier}- [ ] 1.1 a\n", ("a/One", "a/Two"))
    assert (found.level, found.message) == (level, "no task covers requirement 'a/Two' (spec.md:3)")


@pytest.mark.parametrize("writes", ["[a, b] # ours", "\n      - a\n      - b", "\n    - a\n    - b", "a"])
def test_widening_keeps_the_rest_of_the_contract(writes):
    before = "Intro: é\n\n" + contract(f"tasks:\n  - id: 1\n    text: é\n    writes: {writes}\n    checks: [x]")
    after = with_wider_writes("c.md", before.replace("\n", "\r\n").encode(), "1", ["c: d"]).decode()
    (task,) = read_contract("c.md", after.replace("\r\n", "\n")).tasks
    assert (task.writes[0], task.writes[-1], task.checks[0].run) == ("a", "c: d", "x")
    assert after.startswith("Intro: é\r\n")


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("src/a.py", "src/b.py", False),
        ("src", "src/a.py", True),
        ("src/*.py", "src/a.py", True),
        ("src/*.py", "tests/*.py", False),
        ("src/**", "src/deep/*.py", True),
        ("app/[id]/page.tsx", "app/i/page.tsx", False),
        ("**/*.css", "web", True),
    ],
)
def test_writes_overlap_when_one_path_could_match_both(first, second, expected):
    assert patterns.may_overlap(first, second) is patterns.may_overlap(second, first) is expected
