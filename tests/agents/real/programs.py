"""How each pinned program is pointed at the scripted server, and at nothing else."""

import json
import os
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from tests.agents.real.model_server import ModelServer
from tests.support.project import SOURCE

TOOLS = Path(os.environ.get("FLOW_TEST_TOOLS", SOURCE / ".tools")) / "node_modules" / ".bin"
PROGRAMS = ["claude", "codex", "opencode", "gemini", "acp"]
KEY = "scripted-key-0123456789"

SETTINGS = {
    "claude": {"use": "claude", "model": "sonnet"},
    "codex": {"use": "codex", "model": "scripted"},
    "opencode": {"use": "opencode", "model": "scripted/one"},
    "gemini": {"use": "gemini", "model": "gemini-2.5-pro"},
    "acp": {"use": "acp", "run": ["gemini", "--acp", "--skip-trust", "--model", "gemini-2.5-pro"]},
}
CLAUDE = str((TOOLS / "claude").resolve())
CLAUDE_BY_PATH = SETTINGS["claude"] | {"run": [CLAUDE]}


def skip_unless_installed():
    if not TOOLS.is_dir():
        pytest.skip("the agent programs are not installed; `make test-agents` installs them")


@contextmanager
def scripted_model(monkeypatch, scratch):
    """The server, with the pinned programs first on PATH and pointed at it."""
    # Without this, PATH could lead to a program that the developer is logged in to.
    absent = [name for name in PROGRAMS if name != "acp" and not os.access(TOOLS / name, os.X_OK)]
    if absent:
        pytest.fail(f"{', '.join(absent)} not in {TOOLS}: run `make test-agents`")
    with closing(ModelServer()) as server:
        for name, value in point_at(server.url, Path.home()).items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("PATH", f"{TOOLS}{os.pathsep}{os.environ['PATH']}")
        monkeypatch.setenv("TMPDIR", str(scratch))
        yield server


def point_at(url, home):
    """Write the programs' own settings into `home`, and return their environment."""
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(f"""
        model_provider = "scripted"
        check_for_update_on_startup = false
        analytics.enabled = false
        feedback.enabled = false
        features = {{ plugins = false, apps = false }}
        [model_providers.scripted]
        name = "scripted"
        base_url = "{url}/v1"
        env_key = "OPENAI_API_KEY"
        wire_api = "responses"
        request_max_retries = 0
        stream_max_retries = 0
    """)
    gemini = {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False, "maxAttempts": 1},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
    }
    (home / ".gemini").mkdir()
    (home / ".gemini/settings.json").write_text(json.dumps(gemini))
    model = {"cost": {"input": 3, "output": 15}, "limit": {"context": 200000, "output": 8000}}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{url}/v1", "apiKey": KEY}}
    opencode = {
        "autoupdate": False,
        "share": "disabled",
        "enabled_providers": ["scripted"],
        "model": "scripted/one",
        "provider": {"scripted": {**provider, "models": {"one": model, "two": model}}},
    }
    switches = [
        *(f"DISABLE_{name}" for name in ("AUTOUPDATER", "TELEMETRY", "ERROR_REPORTING")),
        *(f"OPENCODE_DISABLE_{name}" for name in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")),
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    ]
    return dict.fromkeys(switches, "1") | {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": KEY,
        "OPENAI_API_KEY": KEY,
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_API_KEY": KEY,
        "OPENCODE_CONFIG_CONTENT": json.dumps(opencode),
        "npm_config_offline": "true",
    }
