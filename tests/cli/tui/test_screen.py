"""What the dashboard shows, and how it finds its owner."""

import shutil
from contextlib import ExitStack

import pytest

from dodo_flow.graph.project import Project
from dodo_flow.serve.serving import attached
from tests.cli.tui.seat import on_a_loop, seated

pytestmark = pytest.mark.slow


@on_a_loop
async def test_it_follows_the_files_from_empty_to_broken_and_back(fleet):
    async with seated(fleet) as seat:
        await seat.sees("There is no active change")
        await seat.press("space", "x", "k", "a", "r", "down", "n")
        await seat.sees("No change is under way")
        fleet.plan("tags")
        await seat.sees("waiting  approval")
        (fleet.root / "openspec/changes/tags/execution-contract.md").unlink()
        await seat.sees("missing  contract")
        await seat.press("a")
        await seat.sees("too early to approve")
        fleet.write("openspec/changes/tags/flow.lock", "<<<<<<< ours\n")
        await seat.sees("unreadable", "flow.lock")
        shutil.rmtree(fleet.root / "openspec/changes/tags")
        await seat.sees("There is no active change")


@on_a_loop
async def test_markup_and_escapes_show_as_text(fleet):
    fleet.plan("tags")
    fleet.plan("x[red]y")
    fleet.replace("openspec/changes/tags/tasks.md", "Build tags", "Build [link=a]it[/] \x1b[2J")
    fleet.commit("Odd words")
    fleet.script(r'print("[bold]loud[/oops] \x1b]0;title\x07", flush=True); wait_for("never")')
    async with seated(fleet, afk=1) as seat:
        await seat.press("down")
        await seat.until(lambda: seat.screen.count("x[red]y") >= 2)
        await seat.press("up", "a")
        await seat.sees(r"[link=a]it[/] \x1b[2J")
        await seat.press("escape", "space", "f5")
        await seat.sees(r"[bold]loud[/oops] \x1b]0;title\x07")
        assert "\x1b" not in seat.screen


@on_a_loop
async def test_it_attaches_to_a_running_owner_and_outlives_it(fleet):
    fleet.plan("tags")
    with ExitStack() as stack:
        other, _ = stack.enter_context(attached(Project.open(fleet.root)))
        async with seated(fleet) as seat:
            other.control("mark", ["tags"])
            await seat.sees("attached", "1 marked")
            stack.close()
            await seat.sees("The owner has ended", " closed ", "tags")
            await seat.press("f5")
            await seat.sees("No owner is serving")
            stack.enter_context(attached(Project.open(fleet.root)))[0].state()
            await seat.sees(" idle ", "[ ]")


def test_without_a_terminal_it_names_what_to_run(fleet):
    assert "flow client status" in fleet.flow("tui", exit=2).stderr
