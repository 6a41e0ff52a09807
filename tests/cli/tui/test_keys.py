"""Every key, pressed by Textual's pilot, against a real owner at 80x24."""

import pytest

from dodo_flow.base.errors import UsageError
from dodo_flow.base.settings.shape import KeyBindings
from dodo_flow.cli.tui.keys import keys_by_action, label_of
from tests.cli.tui.seat import on_a_loop, seated

pytestmark = pytest.mark.slow

HELD = 'print("Reading the spec", flush=True); wait_for("go")'


@on_a_loop
async def test_a_change_is_approved_marked_started_watched_and_merged(fleet):
    fleet.plan("tags")
    fleet.script(f'if role != "code-reviewer": {HELD}')
    async with seated(fleet) as seat:
        await seat.sees("owner", "waiting  approval", "0/1", *map(label_of, keys_by_action(KeyBindings())))
        await seat.press("f5")
        await seat.sees("No change is marked")
        await seat.press("a")
        await seat.sees("writes app/tags.sh, tests/tags.sh", "$ sh tests/tags.sh", "Commits go to: main")
        await seat.press("enter", "space", "escape")
        assert not fleet.exists("openspec/changes/tags/flow.lock")
        await seat.press("a")
        await seat.sees("y approve")
        await seat.press("y")
        await seat.sees("Approved and committed")
        await seat.press("a")
        await seat.sees("approved already")
        await seat.press("space", "space", "space", "f5")
        await seat.sees("[x]", "▸ building", "task:1.1 │ Reading the spec")
        (fleet.home / "go").touch()
        await seat.sees("✓ merged", "1 done", " idle ")
        await seat.press("q")
        assert seat.app.return_code == 0
    assert fleet.merges() == ["tags"]


@on_a_loop
async def test_an_approval_is_refused_if_the_plan_moved_while_it_was_shown(fleet):
    fleet.plan("tags")
    head = fleet.git("rev-parse", "HEAD")
    async with seated(fleet) as seat:
        await seat.press("a")
        await seat.sees("y approve")
        fleet.replace("openspec/changes/tags/execution-contract.md", "sh tests/tags.sh", "sh tests/other.sh")
        await seat.press("y")
        await seat.sees("changed after they were shown")
    assert fleet.git("rev-parse", "HEAD") == head


@on_a_loop
async def test_changes_are_queued_and_stopped_while_a_run_goes_on(fleet):
    fleet.plan("one")
    fleet.plan("two")
    fleet.script(HELD)
    async with seated(fleet, afk=1, jobs=1) as seat:
        await seat.press("x")
        await seat.sees("Nothing is running. Space marks")
        await seat.press("space", "f5")
        await seat.sees("Reading the spec")
        await seat.press("down", "x")
        await seat.sees("Queued two", "· queued")
        assert "Reading the spec" not in seat.screen
        await seat.press("k")
        await seat.reaches(one="building", two="stopped")
        await seat.press("n")
        await seat.sees("Reading the spec")
        await seat.press("q")
        await seat.sees("quitting ends its agents")
        await seat.press("n", "s")
        await seat.sees(" stopping ")
        await seat.reaches(one="building")
        await seat.press("S")
        await seat.reaches(one="stopped")
        await seat.sees(" idle ", "2 parked")
        await seat.press("f5")
        await seat.reaches(one="building", two="stopped")
        await seat.press("ctrl+c", "ctrl+c", "y")
        await seat.until(lambda: seat.app.return_code == 0)
    assert not fleet.calls("end")


@on_a_loop
async def test_a_question_from_a_worktree_is_answered_and_reaches_the_agent(fleet):
    fleet.plan("tags")
    fleet.script("""
        if done := not (HOME / "answered").exists():
            print(json.dumps({"status": "question", "question": "Which [b]base[/]?", "options": ["ten", "sixteen"]}))
        else:
            print("told:", "sixteen" in prompt, flush=True); wait_for("never")
    """)
    async with seated(fleet, afk=1) as seat:
        await seat.press("space", "f5")
        await seat.sees("? waiting", " idle ")
        await seat.press("r")
        await seat.sees("Which [b]base[/]?", "2. sixteen")
        await seat.press("q", "escape", "r")
        await seat.sees("2. sixteen")
        await seat.press("enter", "2", "enter")
        await seat.sees("Recorded: sixteen")
        await seat.press("r")
        await seat.sees("no open question")
        (fleet.home / "answered").touch()
        await seat.press("f5")
        await seat.sees("told: True")


@on_a_loop
async def test_keys_can_be_rebound_and_the_screen_lists_the_new_ones(fleet):
    fleet.configure(keys={"mark": "!", "start": "Ctrl+R"})
    fleet.plan("tags")
    async with seated(fleet) as seat:
        await seat.sees("! mark", "Ctrl+R start/retry")
        await seat.press("space", "ctrl+r")
        await seat.sees("No change is marked")
        await seat.press("!")
        await seat.sees("1 marked")
        was_dark = seat.app.current_theme.dark
        await seat.press("t", "tab")
        assert seat.app.current_theme.dark != was_dark
        assert seat.app.focused.id == "targets"


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"mark": "q"}, "both mark and quit"),
        ({"stop": "down"}, "both moving about and stop"),
        ({"mark": "spcae"}, "'space'"),
    ],
)
def test_a_key_that_cannot_work_is_refused(keys, cause):
    with pytest.raises(UsageError, match=cause):
        keys_by_action(KeyBindings(**keys))


def test_a_mistyped_action_is_refused_with_its_line(folder):
    folder.write("flow.yaml", "keys:\n  mrak: m\n")
    said = folder.flow("status", exit=2).stderr
    assert "flow.yaml:2" in said
    assert "'mark'" in said
