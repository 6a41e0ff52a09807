"""Permissions, structured replies, resuming and cost, with each real program."""

import json
import time
from pathlib import Path

import pytest

from dodo_flow.base.errors import LimitError
from tests.agents.real.model_server import INPUT_TOKENS, Answer, Say, Shell, Write
from tests.agents.real.programs import SETTINGS
from tests.support.desk import Desk, Verdict

PRICES = {"scripted": {"input": 3, "output": 15}, "default": {"input": 3, "output": 15}}


def test_a_writer_edits_and_runs_its_checks_and_a_retry_resumes_at_its_own_cost(program, model, repository):
    repository.write("check.sh", "echo ran > ran.txt")
    repository.write("opencode.json", "{}")
    desk = Desk(repository, agents={"default": SETTINGS[program]}, prices=PRICES)
    task = {"outputs": ["src/a.py"], "commands": ["sh check.sh && true"]}
    model.script += [Write("src/a.py", "A = 1\n"), Shell("sh check.sh && true"), Say("Written.")]
    assert desk.ask("First: write a.py.", **task) == "Written."
    assert (repository.read("src/a.py"), repository.read("ran.txt")) == ("A = 1\n", "ran\n")
    assert repository.read("opencode.json") == "{}"

    model.script += [Say("Mended.")]
    assert desk.ask("Second: mend it.", attempt=2, **task) == "Mended."
    assert model.heard("First: write a.py.")
    assert "First" not in desk.prompts[-1]
    first, second = desk.history.calls()
    assert (first.input_tokens, second.input_tokens) == (3 * INPUT_TOKENS, INPUT_TOKENS)
    assert first.usd == pytest.approx(3 * second.usd)


def test_codex_has_a_temporary_folder_of_its_own_and_no_other(model, repository, tmp_path):
    model.script += [Shell(f"mktemp > own.txt; touch {tmp_path}/outside.txt"), Say("Done.")]
    Desk(repository, agents={"default": SETTINGS["codex"]}).ask()
    assert "/flow-" in repository.read("own.txt")
    assert not (tmp_path / "outside.txt").exists()


def test_a_reviewer_cannot_write_and_is_reminded_of_the_schema(program, model, repository):
    desk = Desk(repository, agents={"default": SETTINGS[program]})
    model.script += [Write("a.txt", "a\n"), Shell("touch b.txt"), Say("It looks fine to me.")]
    model.plan = lambda prompt: [Answer({"verdict": "fail", "findings": ["No test."]})]
    assert desk.review() == Verdict("fail", ["No test."])
    assert repository.git("status", "--porcelain") == ""


@pytest.mark.parametrize("program", ["claude", "opencode", "acp"])
def test_a_document_writer_can_touch_only_its_outputs(program, model, repository):
    desk = Desk(repository, agents={"default": SETTINGS[program]})
    model.script += [Write("other.md", "a\n"), Shell("touch b.txt"), Write("c/specs/[a]/spec.md", "b\n")]
    model.script += [Write("c/[id].md", "c\n"), Say("Written.")]
    desk.ask(outputs=["c/specs/**/*.md", "c/[id].md"])
    assert sorted(repository.contents()) == ["README.md", "c/[id].md", "c/specs/[a]/spec.md"]


@pytest.mark.parametrize("program", ["claude", "opencode"])
def test_a_call_that_never_ends_stops_at_the_dollar_limit(program, model, repository):
    desk = Desk(repository, agents={"default": SETTINGS[program]}, limits={"usd": 0.02})
    model.plan = lambda prompt: [Write("notes.md", f"Draft {len(model.requests)}\n")]
    with pytest.raises(LimitError, match=r"\$0.02"):
        desk.ask()
    assert 0.02 <= desk.calls.usd < 0.05


@pytest.mark.parametrize("program", ["claude", "codex", "opencode", "gemini"])
def test_a_call_that_never_ends_stops_at_the_limit_on_tokens(program, model, repository):
    desk = Desk(repository, agents={"default": SETTINGS[program]}, limits={"tokens": 3 * INPUT_TOKENS})
    # A real model takes longer over a reply than flow takes to look.
    model.plan = lambda prompt: time.sleep(0.5) or [Write("notes.md", f"Draft {len(model.requests)}\n")]
    with pytest.raises(LimitError, match="3,000 tokens"):
        desk.ask()
    assert desk.outcomes == ["budget"]
    assert 3 <= len(model.requests) <= 6


def test_tokens_are_read_from_a_folder_that_only_the_agents_env_names(model, repository):
    agent = SETTINGS["codex"] | {"env": {"CODEX_HOME": str((Path.home() / ".codex").rename(Path.home() / "second"))}}
    desk = Desk(repository, agents={"default": agent}, limits={"tokens": 3 * INPUT_TOKENS, "timeout": "90s"})
    model.plan = lambda prompt: time.sleep(0.5) or [Write("notes.md", f"Draft {len(model.requests)}\n")]
    with pytest.raises(LimitError, match="3,000 tokens"):
        desk.ask()
    assert desk.outcomes == ["budget"]


def test_the_cap_of_a_resumed_call_leaves_out_what_its_conversation_had_spent(model, repository):
    desk = Desk(repository, agents={"default": SETTINGS["claude"]}, limits={"usd": 0.05})
    model.script += [Write("notes.md", "1\n"), Write("notes.md", "2\n"), Say("Written.")]
    model.script += [Write("notes.md", "3\n"), Say("Mended.")]
    assert [desk.ask(attempt=attempt) for attempt in (1, 2)] == ["Written.", "Mended."]
    assert desk.outcomes == ["done", "done"]


@pytest.mark.parametrize(
    ("program", "choice", "sent"),
    [
        ("claude", "claude-opus-4-6#low", ['"claude-opus-4-6"', '"effort": "low"']),
        ("codex", "other#high", ['"other"', '"effort": "high"']),
        ("opencode", "scripted/two", ['"two"']),
    ],
)
def test_the_model_and_variant_reach_the_provider(program, choice, sent, model, repository):
    Desk(repository, agents={"default": SETTINGS[program] | {"model": choice}}).ask()
    assert [text for text in sent if text not in json.dumps(model.requests[-1])] == []


def test_an_acp_agent_that_offers_models_is_set_to_the_chosen_one(model, repository):
    desk = Desk(repository, agents={"default": {"use": "acp", "run": ["opencode", "acp"], "model": "scripted/two"}})
    model.script += [Write("notes.md", "a\n"), Say("Written.")]
    assert desk.ask() == "Written."
    assert model.requests[-1]["model"] == "two"
    assert desk.calls.usd == pytest.approx(0.009)
