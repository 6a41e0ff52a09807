import pytest

from tests.support.specs import (
    MAIN,
    delta,
    issues,
    limit,
    refusal,
    removal,
    rename,
    requirement,
    scenario,
    spec,
    write_change,
)

SWAPS = requirement("Swaps")


@pytest.fixture
def library(folder):
    folder.write(MAIN, spec(limit(), requirement("Returns")))
    return folder


# Each is a delta in which OpenSpec passes over something that was meant, and the line that is to blame.
UNREAD = {
    "full-width colon": (delta(added=f"{SWAPS}\n\n{requirement('Gifts').replace(': ', '：', 1)}"), "：Gifts"),
    "indented header": (delta(added=f"{SWAPS}\n\n {requirement('Gifts')}"), "Requirement: Gifts"),
    "header too deep": (delta(added=f"{SWAPS}\n\n#{requirement('Gifts')}"), "Requirement: Gifts"),
    "header too high": (delta(added=f"{SWAPS}\n\n{requirement('Gifts')[1:]}"), "Requirement: Gifts"),
    "no prefix": (delta(modified=limit().replace("Requirement: ", "R-1 "), added=SWAPS), "R-1"),
    "no prefix, second": (delta(modified=f"{limit(5)}\n\n{SWAPS.replace('Requirement: ', 'R-2 ')}"), "R-2"),
    "bare removal": (delta(added=SWAPS, removed="- Returns"), "- Returns"),
    "bare removal, second": (delta(removed=f"{removal('Limit')}\n\n- **Returns**: not needed"), "Returns"),
    "bare rename": (delta(added=SWAPS, renamed="- FROM: Returns\n- TO: Refills"), "FROM"),
    "rename by arrow": (delta(added=SWAPS, renamed="Returns -> Refills"), "->"),
    "section too deep": (f"{delta(added=SWAPS)}\n#{delta(removed=removal('Returns'))}", "REMOVED"),
    "section misnamed": (f"{delta(added=SWAPS)}\n## DELETED\n- Returns\n", "DELETED"),
    "open fence": (delta(added=f"{SWAPS}\n\n```text\nexample", removed=removal("Returns")), "```text"),
    "open fence, closed by the next": (
        delta(added=f"{SWAPS}\n\n```text\nexample\n\n{requirement('Gifts')}\n\n```json\n1\n```"),
        "```text",
    ),
    "misspelt target": (delta(modified=limit(5).replace("Limit", "Allowance")), "Allowance"),
    "scenario left out": (delta(modified=limit().rpartition("\n\n")[0]), "Limit"),
    "scenario emptied": (delta(modified=limit().rpartition("\n- **WHEN**")[0]), "Limit"),
}


@pytest.mark.parametrize(("text", "culprit"), UNREAD.values(), ids=UNREAD)
def test_text_that_would_be_lost_fails_at_its_line_and_is_never_archived(library, text, culprit):
    write_change(library, "edit", text)
    line = next(number for number, each in enumerate(text.split("\n"), 1) if culprit in each)

    assert line in [each["line"] for each in issues(library, "edit", exit=1) if each["level"] == "ERROR"]
    assert f"spec.md:{line}:" in refusal(library, "edit", "--no-validate")["message"]


ORDINARY = {
    "placeholders": delta(added=SWAPS, modified="None.", removed="- (none)", renamed="_N/A_"),
    "comments": delta(added=f"<!-- One block each. -->\n{SWAPS}", removed="<!--\n- Returns\n-->"),
    "title and introduction": f"# Seeds\n\nFor spring.\n\n{delta(added=f'Two more.{chr(10)}{SWAPS}')}",
    "listed reasons": delta(removed="### Requirement: Returns\n- **Reason**: Unused.\n- Growers keep seed."),
    "reason for a rename": delta(renamed=f"{rename('Returns', 'Refills')}\n- Reason: to match the sign"),
    "Chinese keywords": delta(
        added=f"{requirement('交换', '系统SHALL记录。')}\n\n{requirement('赠送', '系统必须记录。')}"
    ),
    "fence in a list item": delta(added=f"{SWAPS}\n- ```text\n  a\n  ```", removed=removal("Returns")),
}


@pytest.mark.parametrize("text", ORDINARY.values(), ids=ORDINARY)
def test_ordinary_deltas_raise_no_alarm(library, text):
    write_change(library, "edit", text)

    assert not [each for each in issues(library, "edit", "--strict") if "cannot" in each["message"]]


def test_a_misspelt_target_gets_the_likely_name(library):
    write_change(library, "edit", UNREAD["misspelt target"][0])

    assert "Did you mean 'Limit'?" in issues(library, "edit", exit=1)[0]["message"]


def test_a_spec_in_the_wrong_file_is_named(library):
    write_change(library, "edit", delta(modified=limit(5)))
    library.write("openspec/changes/edit/specs/swaps.md", spec(SWAPS))
    library.write("openspec/changes/edit/specs/README.md", "See the proposal.\n")

    found = {each["path"]: each["level"] for each in issues(library, "edit", exit=1)}

    assert found == {"swaps.md": "ERROR", "README.md": "INFO"}
    assert "swaps.md" in refusal(library, "edit")["message"]


def test_a_main_spec_in_another_encoding_is_refused(folder):
    folder.write(MAIN, spec(requirement("种子")).encode("gbk"))
    write_change(folder, "edit", delta(added=SWAPS))

    assert folder.flow("validate", "--all", exit=1).stdout.count("not UTF-8") == 2
    assert "not UTF-8" in refusal(folder, "edit")["message"]


def test_warnings_fail_only_when_strict(library):
    write_change(library, "edit", delta(added=requirement("Swaps", "Growers swap seed.")))

    assert issues(library, "edit") == issues(library, "edit", "--strict", exit=1)


def test_a_main_spec_has_all_its_faults_told_under_openspecs_paths(folder):
    blocks = ["### Requirement: Bare\nIt SHALL be.", f"### Requirement: Mute\n{scenario('A')}", SWAPS, SWAPS]
    folder.write(MAIN, spec(*blocks))

    assert [(each["level"], each["path"], each["line"]) for each in issues(folder, "seeds", exit=1)] == [
        ("ERROR", "requirements.0.scenarios", 8),
        ("WARNING", "requirements[0].scenarios", 8),
        ("ERROR", "requirements[1]", 11),
        ("ERROR", "file", 23),
    ]


@pytest.mark.parametrize(
    ("metadata", "exit"),
    [
        ("schema: spec-driven\nskip_specs: true\n", 0),
        ("schema: spec-driven\n", 1),
        ("schema: unheard-of\nskip_specs: true\n", 1),
        ("skip_specs: [true\n", 1),
    ],
)
def test_only_sound_metadata_excuses_a_change_from_having_deltas(library, metadata, exit):
    library.write("openspec/changes/chore/.openspec.yaml", metadata)

    assert issues(library, "chore", exit=exit)


def test_a_valid_change_that_cannot_be_archived_says_why(library):
    write_change(library, "first", delta(added=SWAPS))
    write_change(library, "second", delta(modified=requirement("Swaps", "Swaps SHALL be free.")))
    write_change(library, "again", delta(added=requirement("Returns", "Returns SHALL be dry.")))

    said = library.flow("validate", "--changes", "--strict").stdout

    assert "cannot be archived: MODIFIED 'Swaps' is not in the main spec. Archive 'first' first" in said
    assert "cannot be archived: ADDED 'Returns' is already in the main spec" in said


def test_names_that_are_unknown_or_ambiguous_have_openspecs_codes(library):
    write_change(library, "seeds", delta(added=SWAPS))

    assert library.json("validate", "seeds", exit=1)["status"][0]["code"] == "ambiguous_item"
    assert library.json("validate", "seed", exit=1)["status"][0]["code"] == "unknown_item"
    assert library.json("validate", "seeds", "--type", "spec")["summary"]["byType"] == {
        "spec": {"items": 1, "passed": 1, "failed": 0}
    }


def test_archived_changes_are_held_only_to_their_tasks(library):
    library.write("openspec/changes/archive/2026-01-01-done/tasks.md", "- [x] Sow\n")
    library.write("openspec/changes/archive/2026-01-02-open/tasks.md", "- [x] Sow\n- [ ] Water\n")

    assert [item["valid"] for item in library.json("validate", "--archived", exit=1)["items"]] == [True, False]


def test_a_folder_of_changes_is_not_taken_for_one(library):
    library.write("openspec/changes/spring/swaps/proposal.md", "## Why\n")

    assert "spring-swaps" in issues(library, "spring", exit=1)[0]["message"]
    assert library.json("list")["changes"][0]["nested"] == ["spring/swaps"]
    assert refusal(library, "spring")["code"] == "archive_change_is_namespace_folder"
