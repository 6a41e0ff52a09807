import os
import sys

import pytest

from tests.support.specs import MAIN, delta, limit, refusal, removal, requirement, scenario, spec, write_change

RETURNS = requirement("Returns")
BY_PHONE = delta(modified=limit(told="by phone"))


def start(project, **deltas):
    project.write(MAIN, spec(limit(), RETURNS))
    for name, text in deltas.items():
        write_change(project, name, text)


def move_main(project, block):
    project.write(MAIN, spec(block, RETURNS))
    project.commit("Edit the main spec")


def test_parallel_edits_both_survive_with_no_git(folder):
    start(folder, a=delta(modified=limit(5)), b=BY_PHONE)

    folder.flow("archive", "a", "--yes")
    folder.flow("archive", "b", "--yes")

    assert folder.read(MAIN) == spec(limit(5, "by phone"), RETURNS)


def test_parallel_scenarios_all_survive_in_the_order_of_archiving(folder):
    start(folder, **{name: delta(modified=limit(3, "by post", scenario(name))) for name in "abc"})

    for name in "abc":
        folder.flow("validate", name, "--strict")
        folder.flow("archive", name, "--yes")

    assert folder.read(MAIN) == spec(limit(3, "by post", *map(scenario, "abc")), RETURNS)


def test_edits_to_different_lines_of_one_statement_merge(folder):
    def text(first, last):
        return requirement("Labels", f"A label SHALL give the {first}.\nIt is printed.\nIt is {last}.")

    folder.write(MAIN, spec(text("name", "white")))
    write_change(folder, "a", delta(modified=text("year", "white")))
    write_change(folder, "b", delta(modified=text("name", "green")))

    folder.flow("archive", "a", "--yes")
    folder.flow("archive", "b", "--yes")

    assert folder.read(MAIN) == spec(text("year", "green"))


def test_git_gives_the_base_even_after_the_delta_is_touched_again(repository):
    start(repository, b=BY_PHONE)
    repository.commit("Propose")
    move_main(repository, limit(5))
    write_change(repository, "b", delta(modified=limit(told="by telephone")))
    repository.commit("Reword")

    repository.flow("archive", "b", "--yes")

    assert repository.read(MAIN) == spec(limit(5, "by telephone"), RETURNS)


def test_a_rebase_does_not_hide_that_main_moved(repository, monkeypatch):
    def at(day):
        for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
            monkeypatch.setenv(name, f"2026-03-0{day}T12:00:00Z")

    at(1)
    move_main(repository, limit())
    repository.git("switch", "-qc", "topic")
    at(2)
    write_change(repository, "b", BY_PHONE)
    repository.commit("Propose")
    repository.git("switch", "-q", "main")
    at(3)
    move_main(repository, limit(5))
    at(4)
    repository.git("rebase", "-q", "main", "topic")

    repository.flow("archive", "b", "--yes")

    assert repository.read(MAIN) == spec(limit(5, "by phone"), RETURNS)


def test_a_delta_that_is_committed_late_is_not_allowed_to_undo_an_edit(repository):
    move_main(repository, limit())
    move_main(repository, limit(5))
    write_change(repository, "b", BY_PHONE)
    repository.commit("Propose, from an old draft")

    assert "seems to have been written before" in refusal(repository, "b")["message"]


@pytest.mark.parametrize("block", [limit(9), limit(3), limit(5, "by phone")], ids=["onward", "back", "elsewhere"])
@pytest.mark.parametrize("committed", [True, False])
def test_a_delta_written_after_main_moved_applies_as_it_is(repository, block, committed):
    move_main(repository, limit())
    move_main(repository, limit(5))
    write_change(repository, "b", delta(modified=block))
    if committed:
        repository.commit("Propose")

    assert "warnings" not in repository.json("archive", "b", "--yes")["archive"]
    assert repository.read(MAIN) == spec(block, RETURNS)


def test_with_no_base_the_replaced_lines_are_named(folder):
    start(folder, b=BY_PHONE)

    assert "- **THEN** told by post" in folder.json("archive", "b", "--yes")["archive"]["warnings"][0]


def test_with_no_base_a_later_archive_by_another_tool_is_noticed(folder):
    start(folder, b=BY_PHONE)
    os.utime(folder.root / "openspec/changes/b/specs/seeds/spec.md", (0, 0))
    write_change(folder, "archive/2026-03-01-a", delta(modified=limit(5)))
    folder.write(MAIN, spec(limit(5), RETURNS))

    assert "at most 5 packets" in refusal(folder, "b")["message"]


def test_removing_what_was_edited_since_is_refused(folder):
    start(folder, a=delta(modified=limit(5)), b=delta(removed=removal("Limit")))
    folder.flow("archive", "a", "--yes")

    assert "has been edited" in refusal(folder, "b")["message"]
    folder.flow("archive", "b", "--yes", "--overwrite", "seeds/Limit")
    assert folder.read(MAIN) == spec(RETURNS)


@pytest.fixture
def clash(repository):
    start(repository, a=delta(modified=limit(5)), b=delta(modified=limit(9)))
    repository.commit("Propose")
    repository.flow("archive", "a", "--yes")
    return repository


def test_a_clash_shows_both_sides_until_a_person_settles_it(clash):
    message = refusal(clash, "b")["message"]

    assert all(f"at most {packets} packets" in message for packets in (3, 5, 9))
    assert "cannot be archived" in clash.flow("validate", "b").stdout
    clash.flow("archive", "b", "--yes", "--overwrite", "seeds/Limit")
    assert clash.read(MAIN) == spec(limit(9), RETURNS)


def test_a_delta_that_takes_in_mains_edit_needs_no_flag(clash):
    write_change(clash, "b", delta(modified=limit("5 or 9")))

    clash.flow("archive", "b", "--yes")

    assert clash.read(MAIN) == spec(limit("5 or 9"), RETURNS)


def use_agent(project, tmp_path, answer):
    """Returns the file in which the agent notes each call."""
    script = tmp_path / "agent.py"
    script.write_text(
        "import os\n"
        f"open({str(tmp_path / 'calls')!r}, 'a').write(os.environ['FLOW_ROLE'] + '\\n')\n"
        f"open(os.environ['FLOW_OUTPUTS'].strip(), 'w').write({answer!r})\n"
    )
    project.write("flow.yaml", f"agents: {{default: {{use: command, run: [{sys.executable}, {script}]}}}}\n")
    return tmp_path / "calls"


def test_an_agents_proposal_is_paid_for_once_and_applied_only_when_accepted(clash, tmp_path):
    calls = use_agent(clash, tmp_path, limit(7))
    before = clash.contents()
    refusal(clash, "b", "--accept-proposal")

    for _ in range(2):
        assert "+A grower SHALL take at most 7" in clash.flow("archive", "b", "--propose", "--yes", exit=3).stdout
    refusal(clash, "b")
    assert clash.contents() == before

    clash.flow("archive", "b", "--accept-proposal", "--yes")
    assert clash.read(MAIN) == spec(limit(7), RETURNS)
    assert calls.read_text() == "spec-merger\n"


def test_a_proposal_that_drops_a_scenario_is_never_offered(clash, tmp_path):
    use_agent(clash, tmp_path, limit(7).rpartition("\n\n")[0])

    assert "'Over the limit' is missing" in refusal(clash, "b", "--propose")["message"]
