"""The manual stays true: its references are current, its links lead somewhere, and its commands exist and run."""

import re
import shlex

import click
import pytest

from docs.generate import pages
from dodo_flow.cli.main import flow
from tests.support.project import SOURCE

PAGES = [SOURCE / "README.md", *sorted((SOURCE / "docs").glob("*.md"))]


def shown_commands(page):
    lines = re.findall(r"^\$ (flow .*)", page.read_text(), re.MULTILINE)
    return [shlex.split(re.split(r" [|<>] | && ", line)[0], comments=True)[1:] for line in lines]


def test_the_references_are_as_make_docs_writes_them():
    for name, text in pages().items():
        assert (SOURCE / "docs" / name).read_text() == text, "Run: make docs"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_have_the_options_shown(page):
    prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text())
    for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose):
        assert (page.parent / link).exists(), link
    for words in shown_commands(page):
        command = flow
        while isinstance(command, click.Group) and words and not words[0].startswith("-"):
            command = command.get_command(click.Context(command), words.pop(0))
        options = {name for parameter in command.params for name in (*parameter.opts, *parameter.secondary_opts)}
        assert {word.partition("=")[0] for word in words if re.match(r"--?[a-z]", word, re.I)} <= options, words


def test_the_tutorial_runs_from_top_to_bottom(scenario):
    scenario.git("init", "-q", "-b", "main")
    scenario.configure()
    scenario.commit("Start")
    scenario.script("if done := target == 'brief': write(CHANGE / 'brief.md', 'one() SHALL return 1.')")
    exits = []
    for words in shown_commands(SOURCE / "docs/tutorial.md")[1:]:
        exits.append(
            scenario.flow(*words, *(["--yes"] if words[0] in ("approve", "archive") else []), exit=None).returncode
        )
    assert exits == [0, 0, 0, 3, 0, 3, 0, 0, 0, 0, 0, 0, 0]
    assert "### Requirement: one" in scenario.read("openspec/specs/calc/spec.md")
