"""A login that a real program refreshes in a sandbox stays alive for the user."""

import contextlib
import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from dodo_flow.base.errors import FlowError
from tests.agents.real.programs import CLAUDE_BY_PATH, SETTINGS
from tests.agents.real.token_server import TokenServer, web_token
from tests.support.desk import Desk

EXPIRED = web_token(1000)
CLAUDE_LOGIN = {"accessToken": EXPIRED, "refreshToken": "refresh-0", "expiresAt": 1000, "scopes": ["user:inference"]}
CODEX_LOGIN = {"id_token": EXPIRED, "access_token": EXPIRED, "refresh_token": "refresh-0", "account_id": "made-up"}


@pytest.fixture
def provider(model, monkeypatch, tmp_path_factory):
    server = TokenServer(tmp_path_factory.mktemp("certificates"))
    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.delenv(name)
    for name, value in server.environment.items():
        monkeypatch.setenv(name, value)
    yield server
    server.shutdown()
    server.server_close()


def log_in(name, login):
    file = Path.home() / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(login))
    file.chmod(0o600)
    return file


def edit(name, old, new):
    file = Path.home() / name
    file.write_text(file.read_text().replace(old, new))


def desk_for(project, provider, agent, sandbox, **settings):
    shown = {"env": [*provider.environment, "npm_config_offline"]}
    shown["readable"] = [*sandbox.get("readable", []), provider.certificate]
    return Desk(project, agents={"default": agent}, sandbox=sandbox | shown, **settings)


@pytest.mark.parametrize(("name", "kind"), [("claude", "bubblewrap"), ("claude", "podman"), ("codex", "bubblewrap")])
def test_parallel_calls_refresh_a_login_once_and_save_it(name, kind, provider, repository, request):
    if name == "claude":
        file = log_in(".claude/.credentials.json", {"claudeAiOauth": CLAUDE_LOGIN})
    else:
        file = log_in(".codex/auth.json", {"tokens": CODEX_LOGIN, "last_refresh": "2020-01-01T00:00:00Z"})
        edit(".codex/config.toml", 'env_key = "OPENAI_API_KEY"', "requires_openai_auth = true")
    agent = CLAUDE_BY_PATH if name == "claude" else SETTINGS[name]
    sandbox = request.getfixturevalue("podman") if kind == "podman" else {"use": kind}
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda target: desk_for(repository, provider, agent, sandbox).ask(target=target), "abc"))
    assert provider.offered == ["refresh-0"]
    assert "refresh-1" in file.read_text()
    assert file.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["gemini", "opencode"])
def test_a_refreshed_login_is_saved_though_the_call_then_fails(name, provider, repository, monkeypatch):
    """The stand-in has no model for these subscriptions."""
    agent = SETTINGS[name]
    if name == "gemini":
        login = {"access_token": EXPIRED, "refresh_token": "refresh-0", "expiry_date": 1000}
        file = log_in(".gemini/oauth_creds.json", login)
        edit(".gemini/settings.json", "gemini-api-key", "oauth-personal")
    else:
        login = {"type": "oauth", "access": EXPIRED, "refresh": "refresh-0", "expires": 1000}
        file = log_in(".local/share/opencode/auth.json", {"openai": login})
        settings = json.loads(os.environ["OPENCODE_CONFIG_CONTENT"]) | {"enabled_providers": ["openai"]}
        settings["provider"] = {"openai": {"models": {"gpt-5.5": {}}}}
        monkeypatch.setenv("OPENCODE_CONFIG_CONTENT", json.dumps(settings))
        monkeypatch.delenv("OPENCODE_DISABLE_DEFAULT_PLUGINS")
        agent = agent | {"model": "openai/gpt-5.5"}
    with contextlib.suppress(FlowError):
        desk_for(repository, provider, agent, {"use": "bubblewrap"}, limits={"timeout": "25s"}).ask()
    assert provider.offered == ["refresh-0"]
    assert EXPIRED not in file.read_text()


@pytest.mark.parametrize(
    "written", ["", '{"a": {"refresh": ""}}', '{"a": {"refresh": "2"}, "https://example.com": {}}']
)
def test_a_login_that_an_agent_spoils_does_not_reach_the_user(written, repository):
    file = log_in(".local/share/opencode/auth.json", {"a": {"refresh": "1"}})
    agent = {"use": "opencode", "run": ["sh", "-c", f"echo '{written}' > {file} && echo > wrote"]}
    with pytest.raises(FlowError):
        Desk(repository, agents={"default": agent}, sandbox="bubblewrap").ask()
    assert repository.exists("wrote")
    assert json.loads(file.read_text()) == {"a": {"refresh": "1"}}
    assert list((repository.root / ".git/flow").rglob("auth.json")) == []


def test_a_login_that_the_user_refreshes_reaches_a_running_call(repository):
    file = log_in(".codex/auth.json", {"refresh_token": "first"})
    agent = {"use": "codex", "run": ["sh", "-c", f"echo > began; until grep second {file} > seen; do sleep 0.1; done"]}
    with ThreadPoolExecutor() as pool:
        call = pool.submit(Desk(repository, agents={"default": agent}, sandbox="bubblewrap").ask)
        while not (repository.exists("began") or call.done()):
            time.sleep(0.1)
        log_in(".codex/auth.json", {"refresh_token": "second"})
    assert "second" in repository.read("seen")
