"""What a builder may run, and how the user's rules are restated for a workspace."""

from pathlib import Path

import msgspec
import pytest

from dodo_flow.agents import permissions
from dodo_flow.agents.site import Site
from dodo_flow.base.errors import UsageError
from dodo_flow.base.settings.shape import Settings
from tests.support.desk import Desk
from tests.support.replay import Replay, claude_says


def may_run(project, command, outputs=("a.py",), **settings):
    request = Desk(project).request("", outputs=list(outputs), commands=["true"])
    commands = permissions.commands_for(request, msgspec.convert(settings, Settings))
    return permissions.begins_with(command, commands.runnable) and not permissions.begins_with(
        command, commands.refused
    )


@pytest.mark.parametrize(
    ("file", "usual", "publishing"),
    [
        ("pyproject.toml", "uv add attrs", "uv run twine upload dist"),
        ("poetry.lock", "poetry add attrs", "poetry publish"),
        ("web/package.json", "npm install", "npm run deploy"),
        ("pnpm-lock.yaml", "pnpm --filter web test", "pnpm -r publish"),
        ("Cargo.toml", "cargo fmt", "cargo publish"),
        ("go.mod", "go test -run One ./...", "git push"),
    ],
)
def test_a_projects_files_say_what_its_builders_may_run(folder, file, usual, publishing):
    assert not may_run(folder, usual)
    assert may_run(folder, usual, outputs=[file])
    folder.write(file, "")
    assert may_run(folder, usual)
    assert not may_run(folder, usual, outputs=[])
    assert not may_run(folder, usual, shell={"usual": False})
    assert not may_run(folder, usual, shell={"deny": [usual]})
    assert not may_run(folder, publishing, shell={"allow": [publishing]})


def test_a_builder_may_run_the_projects_suite(folder):
    assert may_run(folder, "./suite --fast", checks=["./suite"], shell={"usual": False})


def test_the_approver_is_shown_what_builders_may_run(folder):
    settings = msgspec.convert({"shell": {"allow": ["./tool"], "deny": ["npm exec"]}}, Settings)
    allowed, refused = permissions.approval_lines(settings, folder.root, ["package.json"])
    assert "`npm install|i|ci|uninstall|ls|run|test`" in allowed
    assert "`./tool`" in allowed
    assert "`npm exec`" in refused


@pytest.mark.parametrize(
    ("pattern", "moved"),
    [
        ("/work/shop/keys/**", ["/top/keys/**"]),
        ("/work/*/keys/a", ["/top/keys/a"]),
        ("/work/**/.env", ["/top/**/.env"]),
        ("/work/**/shop/keys", ["/top/**/shop/keys", "/top/keys"]),
        ("/work", ["/top/**"]),
        ("/work/shopping/keys", []),
        ("keys/**", []),
    ],
)
def test_a_pattern_that_reaches_into_the_checkout_reaches_into_the_workspace(pattern, moved):
    site = Site(checkout=Path("/work/shop"), top=Path("/top"), root=Path("/top"))
    assert set(moved) <= set(site.relocated(pattern))
    assert bool(site.relocated(pattern)) == bool(moved)


def test_rules_that_cannot_be_read_stop_the_call_and_spend_nothing(folder, tmp_path):
    folder.write(".claude/settings.local.json", '{"permissions": ')
    program = Replay(tmp_path / "program", claude_says("Done."))
    desk = Desk(folder, agents={"default": program.settings})
    with pytest.raises(UsageError, match=r"settings\.local\.json cannot be read"):
        desk.ask()
    assert (program.runs, desk.calls.made) == (0, 0)
    assert Desk(folder, agents={"default": {"use": "command", "run": ["true"]}}).ask() == ""
