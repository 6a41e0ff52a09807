"""Layered settings, their faults, and the choice of agent that follows from them."""

from pathlib import Path

import msgspec
import pytest

from dodo_flow.agents.choice import Choice, choose
from dodo_flow.agents.roles import own_prompt, role_prompt
from dodo_flow.base.errors import UsageError
from dodo_flow.base.secrets import looks_secret, redact
from dodo_flow.base.settings.loading import load_settings
from dodo_flow.base.settings.shape import Settings
from dodo_flow.base.tree import Checkout
from dodo_flow.base.user_folders import user_settings_file

LADDER = {
    "agents": {
        "default": {"use": "claude", "model": "sonnet", "options": ["-a"], "fallback": ["gemini"]},
        "mechanical": {"use": "claude", "model": "haiku", "escalate": "strong"},
        "strong": {"use": "claude", "model": "opus"},
    },
    "roles": {
        "spec-writer": {"agent": "codex", "model": "large"},
        "need-explorer": {"model": "haiku", "options": ["-b"]},
        "contract-builder": {"profile": "strong", "fallback": ["opencode"]},
        "code-reviewer": {"fallback": ["codex", "opencode"]},
    },
    "targets": {"design": {"agent": "strong"}, "task:*": {"profile": "mechanical"}, "task:2": {"model": "own"}},
}


@pytest.mark.parametrize(
    ("choice", "target", "role", "expected"),
    [
        (Choice("opencode"), "design", "spec-writer", "opencode:None"),
        (Choice("claude"), "specs", "spec-writer", "claude:sonnet gemini:None"),
        (Choice(model="mine"), "design", "spec-writer", "strong:mine"),
        (Choice(), "design", "spec-writer", "strong:opus"),
        (Choice(), "task:1", "build-executor", "mechanical:haiku"),
        (Choice(), "task:2", "build-executor", "mechanical:own"),
        (Choice(), "specs", "spec-writer", "codex:large"),
        (Choice(), "contract", "contract-builder", "strong:opus opencode:None"),
        (Choice(), "checks", "bug-investigator", "strong:opus"),
        (Choice(), "review", "code-reviewer", "codex:None opencode:None"),
        (Choice(), "brief", "need-explorer", "default:haiku gemini:None"),
    ],
)
def test_the_order_is_command_line_target_role_profile_fallback_default(choice, target, role, expected):
    agents = choose(msgspec.convert(LADDER, Settings), choice, target, role)
    assert " ".join(f"{agent.name}:{agent.model}" for agent in agents) == expected


def test_a_route_for_tasks_does_not_take_over_their_review():
    assert choose(msgspec.convert(LADDER, Settings), Choice(), "task:1", "code-reviewer")[0].name == "codex"


def test_options_add_up_and_a_failed_attempt_escalates():
    settings = msgspec.convert(LADDER, Settings)
    assert choose(settings, Choice(), "brief", "need-explorer")[0].options == ["-a", "-b"]
    models = [choose(settings, Choice(), "task:1", "build-executor", attempt)[0].model for attempt in (1, 2, 3)]
    assert models == ["haiku", "opus", "opus"]


def test_the_default_is_manual_and_a_mistyped_agent_gets_a_suggestion():
    assert choose(Settings(), Choice(), "design", "spec-writer")[0].use == "manual"
    with pytest.raises(UsageError, match="Did you mean 'claude'"):
        choose(Settings(), Choice("cluade"), "design", "spec-writer")


def test_a_role_prompt_is_replaced_added_to_and_given_skills(folder):
    folder.write("prompts/writer.md", "Write plainly.")
    folder.write(".claude/skills/tdd/SKILL.md", "Test first.")
    roles = {
        "spec-writer": {"prompt_file": "prompts/writer.md", "append": "In French.", "skills": ["tdd"]},
        "build-executor": {"append": "No new packages."},
        "code-reviewer": {"skills": ["absent"]},
    }
    settings, tree = msgspec.convert({"roles": roles}, Settings), Checkout(folder.root)
    assert own_prompt(settings, tree, "spec-writer") == "Write plainly.\n\nIn French."
    assert role_prompt(settings, tree, "spec-writer").endswith("(.claude/skills/tdd/SKILL.md)\n\nTest first.")
    built_in = role_prompt(Settings(), tree, "build-executor")
    assert role_prompt(settings, tree, "build-executor") == f"{built_in}\n\nNo new packages."
    with pytest.raises(UsageError, match="no skill 'absent'"):
        role_prompt(settings, tree, "code-reviewer")


def test_every_fault_comes_at_once_with_its_line(folder):
    folder.write(
        "flow.yaml",
        """\
        agents:
          default: {use: command}
          other: {use: cluade, model: opus}
          third: {use: codex, fallback: [othre]}
        checks:
          - {run: make, stdout_matches: "("}
        git: {message: "{chnage}", branch: "{"}
        workspace: {link: [../up]}
        shared_writes: [/etc]
        limits: {usd: lots}
        sandbox: podman
        """,
    )
    assert [each.line for each in load_settings(Checkout(folder.root)).findings] == [2, 3, 4, 6, 7, 7, 8, 9, 10, 11]


def test_config_shows_each_value_from_the_strongest_file_that_gives_it(folder):
    user_settings_file().parent.mkdir(parents=True)
    user_settings_file().write_text(
        "limits: {usd: 5, calls: 9}\nsandbox: bubblewrap\nagents:\n  default: {use: claude, model: opus}\n"
        "  review: {use: codex, env: {CODEX_API_KEY: short}}\n"
    )
    folder.write(
        "flow.yaml", "limits: {usd: 7, attempts: 2}\nagents: {default: {use: gemini}}\nsandbox: {network: true}"
    )
    folder.write("ci.yaml", "\nlimits: {attempts: 3}\nagents: {review: {model: large}}")
    report = folder.json("--config", "ci.yaml", "config")
    found = {each["key"]: (each["value"], each["source"].replace(str(folder.root), "")) for each in report["values"]}
    assert found["limits.calls"] == (9, f"{user_settings_file()}:1")
    assert found["limits.usd"] == (7, "flow.yaml:1")
    assert found["limits.attempts"] == (3, "/ci.yaml:2")
    assert found["limits.timeout"] == ("30m", "default")
    assert found["agents.default.model"] == (None, "default")
    assert found["agents.review.env.CODEX_API_KEY"][0] == "[redacted CODEX_API_KEY]"
    assert found["sandbox.use"] == ("bubblewrap", f"{user_settings_file()}:2")
    reviewer = next(each for each in report["roles"] if each["role"] == "code-reviewer")
    assert (reviewer["use"], reviewer["model"], reviewer["chosen_by"]) == ("codex", "large", "profile")


def test_a_fault_is_reported_in_the_file_that_has_it(folder, monkeypatch):
    folder.write("flow.yaml", "limits: {usd: 7}")
    monkeypatch.setenv("FLOW_CONFIG", str(folder.write("ci.yaml", "\nagents: {default: {use: acp}}")))
    (finding,) = load_settings(Checkout(folder.root)).findings
    assert (Path(finding.path).name, finding.line) == ("ci.yaml", 2)


def test_the_schema_describes_the_settings(folder):
    schema = msgspec.json.decode(folder.flow("config", "--schema").stdout)["$defs"]
    assert "codex" in schema["AgentSettings"]["properties"]["use"]["enum"]
    assert schema["Settings"]["additionalProperties"] is False


def test_only_secret_looking_names_and_values_are_masked(monkeypatch):
    secret = ["OPENAI_API_KEY", "GH_TOKEN", "PGPASSWORD", "AWS_SECRET_ACCESS_KEY", "DB_PASS", "npm_config__auth"]
    plain = ["PATH", "PWD", "GIT_AUTHOR_NAME", "SSH_AUTH_SOCK", "KEYBOARD", "TOKENIZERS_PARALLELISM", "KEY_FILE"]
    assert list(filter(looks_secret, secret + plain)) == secret
    monkeypatch.setenv("POSTGRES_PASSWORD", "postgres")
    monkeypatch.setenv("MAX_TOKENS", "4096")
    assert redact("postgres, 4096") == "postgres, 4096"
