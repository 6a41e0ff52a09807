import contextlib
from pathlib import Path

import pytest

from dodo_flow.base.errors import FlowError
from dodo_flow.base.settings.agents import Sandbox
from dodo_flow.base.user_folders import as_moved
from dodo_flow.workspace.sandbox import sandbox
from tests.support.desk import Desk


@pytest.mark.parametrize(
    ("variable", "usual", "moved"),
    [
        ("CODEX_HOME", ".codex/auth.json", "auth.json"),
        ("CLAUDE_CONFIG_DIR", ".claude/.credentials.json", ".credentials.json"),
        ("GEMINI_CLI_HOME", ".gemini/settings.json", ".gemini/settings.json"),
        ("XDG_DATA_HOME", ".local/share/opencode/auth.json", "opencode/auth.json"),
    ],
)
def test_a_login_is_found_where_its_programs_variable_has_moved_it(monkeypatch, tmp_path, variable, usual, moved):
    monkeypatch.setenv(variable, "")
    assert as_moved(usual) == Path.home() / usual
    monkeypatch.setenv(variable, str(tmp_path))
    assert as_moved(usual) == tmp_path / moved
    assert as_moved(usual, {variable: "/own"}) == Path("/own", moved)
    assert as_moved(usual, {"HOME": "/own"}) == Path("/own", usual)


def test_a_relative_xdg_path_moves_nothing():
    assert as_moved(".config/opencode", {"XDG_CONFIG_HOME": "config"}) == Path.home() / ".config/opencode"


@pytest.mark.parametrize("by_the_agent", [False, True])
def test_a_sandbox_shows_a_moved_login_at_its_usual_place(folder, monkeypatch, tmp_path_factory, by_the_agent):
    try:
        sandbox.require(Sandbox(use="bubblewrap"))
    except FlowError as error:
        pytest.skip(error.message)
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    (elsewhere / "auth.json").write_text("a made-up login")
    env = {"CODEX_HOME": str(elsewhere)} if by_the_agent else {}
    if not by_the_agent:
        monkeypatch.setenv("CODEX_HOME", str(elsewhere))
    script = ["sh", "-c", 'cat "${CODEX_HOME:-$HOME/.codex}/auth.json" > notes.md']
    desk = Desk(folder, sandbox="bubblewrap", agents={"default": {"use": "codex", "run": script, "env": env}})
    with contextlib.suppress(FlowError):  # The script is no agent, and reports no turn.
        desk.ask()
    assert folder.read("notes.md") == "a made-up login"
