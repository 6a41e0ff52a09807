from pathlib import Path

import pytest

from dodo_flow.base.user_folders import as_moved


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
