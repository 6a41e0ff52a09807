"""What real models, prompts and users' own settings bring with them, with each real program."""

import json
from pathlib import Path

import pytest

from tests.agents.real.model_server import Read, Say, Shell, Write
from tests.agents.real.programs import SETTINGS
from tests.support.desk import Desk


@pytest.mark.parametrize("program", ["claude", "opencode", "gemini", "acp"])
def test_a_builder_knows_what_it_may_run_and_can_tidy_up(program, model, repository):
    repository.write("check", 'echo "$1" >> ran.txt')
    commands = ["sh check one 2>&1", "! sh check two", "chmod +x check", "git clean -f -- stray.txt", "touch no.txt"]
    model.script += [Write("stray.txt", "a\n"), *map(Shell, commands), Say("Done.")]
    Desk(repository, agents={"default": SETTINGS[program]}).ask(commands=["sh check one", "! sh check two"])
    assert repository.read("ran.txt") == "one\ntwo\n"
    assert sorted(repository.contents()) == ["README.md", "check", "ran.txt"]
    assert (repository.root / "check").stat().st_mode & 0o100
    assert "git clean -f -- PATH" in json.dumps(model.requests[0])


@pytest.mark.parametrize("program", ["claude", "gemini"])
def test_an_at_sign_in_a_prompt_attaches_no_file(program, model, repository):
    for file in (Path.home() / "diary.txt", repository.root / "diary.txt", repository.root / "property_list.py"):
        file.write_text("Nobody asked for this.")
    Desk(repository, agents={"default": SETTINGS[program]}).ask("+    @property\nSee @~/diary.txt and @diary.txt now.")
    assert model.heard("@property\n")
    assert not model.heard("Nobody asked for this.")


def test_claude_keeps_no_memory_for_the_next_role(model, repository):
    Desk(repository, agents={"default": SETTINGS["claude"]}).ask()
    assert not model.heard("/memory/")


def test_opencode_keeps_to_flows_rules_whatever_the_users_are_and_leaves_no_file(model, repository):
    own = {"default_agent": "plan", "permission": {"edit": "ask", "bash": "allow", "read": "allow"}}
    repository.write("opencode.json", json.dumps(own))
    repository.write(".env", "A=only-in-the-file\n")
    repository.flow("install", "skills", "opencode")
    repository.commit("Set up")
    model.script += [Read(".env"), Shell("touch no.txt"), Write("notes.md", "a\n"), Say("Done.")]
    Desk(repository, agents={"default": SETTINGS["opencode"]}).ask()
    assert repository.git("status", "--porcelain").strip() == "?? notes.md"
    assert not model.heard("only-in-the-file")
    assert not model.heard("READ-ONLY")


def test_the_hook_for_a_persons_assistant_says_nothing_to_flows_own_agent(model, repository):
    repository.flow("new", "demo", "Add due dates")
    repository.flow("install", "skills", "gemini")
    desk = Desk(repository, agents={"default": SETTINGS["gemini"]})
    desk.ask("Write about otters.")
    desk.ask("Again.", attempt=2)
    assert model.heard("otters")
    assert not model.heard("demo is exploring")
