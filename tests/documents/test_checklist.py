import re

import pytest

from dodo_flow.documents.markdown.normal_form import without_ticks
from dodo_flow.documents.tasks.checklist import check_checklist, read_checklist, tally, with_ticks


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("- [x] a\n  * [ ] b\n+ [X] c\n1. [ ] d\n2) [~] e\n-[] f\n- [ x ] g", (3, 7)),
        ("- [x] a\n- [Plan](plan.md)\n- [x](x.md)\n- [1][ref]", (1, 1)),
        ("- [x] a\n\n```\n- [ ] b\n```\n<!--\n- [ ] c\n-->", (1, 1)),
        ("- [x] a\n- [WIP] b\n- [进行中] c\n- [half way] d\n\n> - [ ] e", (1, 5)),
        ("- [x] a\n  - [backend] a tag\n\n## Notes\n- [RFC 9110] a source", (1, 1)),
        ("- [x] a\n```\nnever closed\n- [ ] b", (1, 2)),
    ],
)
def test_tasks_are_what_a_reader_would_count(text, counts):
    assert tally(text) == counts
    assert len(read_checklist(text)) == counts[1]


@pytest.mark.parametrize(
    ("written", "label", "text"),
    [
        ("1.10 Sow", "1.10", "Sow"),
        ("1.2b Sow", "1.2b", "Sow"),
        ("1.2.3. Sow", "1.2.3", "Sow"),
        ("1. Sow", "1", "Sow"),
        ("1\\. Sow", "1", "Sow"),
        ("**Task 1.1:** Sow", "1.1", "Sow"),
        ("**T001 Sow**", "T001", "**Sow**"),
        ("1.1播种", "1.1", "播种"),
        ("3 retries", "", "3 retries"),
        ("10:30 meeting", "", "10:30 meeting"),
    ],
)
def test_an_id_is_the_label_as_written(written, label, text):
    [item] = read_checklist(f"- [ ] {written}")

    assert (item.label, item.text) == (label, text)


def test_derived_ids_are_distinct_and_outlast_a_formatter():
    written = "* [ ] Sow *early* beans\n* [ ] 播种\n* [ ] 浇水\n* [ ] 浇水\n* [ ] 1.1 Dig\n* [ ] 1.1 Rake"
    formatted = written.replace("* [ ]", "- [x]").replace(" *early* ", " _early_\n      ")

    ids = [item.id for item in read_checklist(written)]

    assert ids == [item.id for item in read_checklist(formatted)]
    assert len(set(ids)) == 6
    assert ids[0].startswith("sow-early-beans-")
    assert all(re.fullmatch("[a-z0-9.-]+", each) for each in ids)


def test_a_task_has_its_own_lines_but_not_those_of_its_sub_tasks():
    text = "- [ ] 1 Sow\n  in rows\n  - [ ] 1.1 Dig\n    - deep\n  - thinly\n\nA remark.\n"
    text += "- [ ] 1.2 Water\nwell\n## Next"

    assert [item.text for item in read_checklist(text)] == ["1 Sow\nin rows\n- thinly", "Dig\n- deep", "Water\nwell"]


def test_ticking_changes_only_the_boxes_that_differ():
    data = "- [ ] 1.1 种\r\n- [X] 1.2 b\r\n- [x] 1.3 c\n- [~] 1.4 [ ] d".encode("utf-8-sig")

    ticked = with_ticks(data, {"1.1": True, "1.2": True, "1.3": False, "1.4": False})

    assert ticked == "- [x] 1.1 种\r\n- [X] 1.2 b\r\n- [ ] 1.3 c\n- [~] 1.4 [ ] d".encode("utf-8-sig")


@pytest.mark.parametrize(
    ("text", "lenient", "strict"),
    [
        ("Nothing yet.", [], [("ERROR", 1)]),
        ("# Tasks\n- Sow", [("WARNING", 2)], [("ERROR", 2)]),
        ("## 1. Beds\n- [ ] 1.1 a\n- [ ] 1.1 b", [("WARNING", 3)], [("ERROR", 3)]),
        ("- [ ] 1.1 a\n- [ ] 1.1 b", [], [("ERROR", 2)]),
        ("## 1. Beds\n- [ ] 2.1 a", [("WARNING", 2)], [("WARNING", 2)]),
    ],
)
def test_generated_lists_are_held_to_more_than_peoples(text, lenient, strict):
    for is_strict, expected in ((False, lenient), (True, strict)):
        assert [(each.level, each.line) for each in check_checklist("tasks.md", text, strict=is_strict)] == expected


@pytest.mark.parametrize("line", ["- [ ][P] Sow", "- [ ](optional) Sow"])
def test_a_task_is_still_one_once_it_is_ticked(line):
    [before] = read_checklist(line)
    ticked = with_ticks(line.encode(), {before.id: True}).decode()
    [after] = read_checklist(ticked)
    assert without_ticks(ticked) == without_ticks(line)
    assert (after.id, after.text, after.done) == (before.id, before.text, True)
