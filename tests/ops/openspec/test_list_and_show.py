import os

from tests.support.specs import MAIN, PURPOSE, delta, limit, rename, requirement, spec, write_change


def test_changes_are_listed_newest_first_with_their_progress(folder):
    os.utime(folder.write("openspec/changes/a/tasks.md", "- [x] Sow\n"), (0, 0))
    folder.write("openspec/changes/b/tasks.md", "- [x] Sow\n- [WIP] Water\n")

    rows = folder.json("list")["changes"]

    assert [(row["name"], row["totalTasks"], row["status"]) for row in rows] == [
        ("b", 2, "in-progress"),
        ("a", 1, "complete"),
    ]
    assert rows[1]["lastModified"] == "1970-01-01T00:00:00.000Z"
    assert folder.flow("list", "--sort", "name").stdout.startswith("a  1/1 tasks")


def test_a_custom_schema_says_which_files_hold_the_tasks(folder):
    folder.write("openspec/config.yaml", "schema: steps\n")
    folder.write(
        "openspec/schemas/steps/schema.yaml",
        "artifacts: [{id: steps, generates: steps/*.md, template: t.md}]\napply: {tracks: steps/*.md}\n",
    )
    folder.write("openspec/changes/a/steps/1.md", "- [x] Sow\n")
    folder.write("openspec/changes/a/steps/2.md", "- [ ] Water\n")

    assert "1/2 tasks" in folder.flow("list").stdout
    assert folder.json("archive", "a", exit=1)["status"][0]["code"] == "archive_tasks_incomplete"


def test_an_unreadable_spec_does_not_hide_the_others(folder):
    folder.write("openspec/specs/garden/seeds/spec.md", spec(limit(), requirement("Returns")))
    folder.write("openspec/specs/old/spec.md", b"\xff")

    listed = folder.json("list", "--specs")

    assert listed["specs"] == [{"id": "garden/seeds", "requirementCount": 2}, {"id": "old", "requirementCount": 0}]
    assert "not UTF-8" in listed["warnings"][0]["message"]


def test_one_requirement_of_a_spec_can_be_shown(folder):
    folder.write(MAIN, spec(limit(), requirement("Returns")))

    shown = folder.json("show", "seeds", "-r", "2", "--no-scenarios")

    assert shown["overview"] == PURPOSE
    assert shown["requirements"] == [{"text": "The library SHALL handle returns.", "scenarios": []}]


def test_a_change_is_compared_with_the_main_spec_across_a_rename(folder):
    folder.write(MAIN, spec(limit()))
    folder.write("openspec/changes/edit/proposal.md", "# Change: More packets\n")
    write_change(folder, "edit", delta(renamed=rename("Limit", "Quota"), modified=limit(5).replace("Limit", "Quota")))

    shown = folder.json("show", "edit", "--diff")

    assert (shown["title"], [each["operation"] for each in shown["deltas"]]) == (
        "More packets",
        ["MODIFIED", "RENAMED"],
    )
    assert "-A grower SHALL take at most 3 packets." in shown["deltas"][0]["diff"]
    assert "+A grower SHALL take at most 5 packets." in folder.flow("show", "edit", "--diff").stdout


def test_outside_a_project_scripts_get_a_code(folder):
    assert folder.json("list", exit=1)["status"][0]["code"] == "no_openspec_root"
