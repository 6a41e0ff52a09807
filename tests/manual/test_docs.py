"""The manual stays true: its references are current, its links lead somewhere, and the commands in its prose exist.

tests/manual/ runs the commands that it shows in blocks.
"""

import re

import click
import pytest

from docs.generate import pages
from dodo_flow.cli.main import flow
from tests.support.project import SOURCE

PAGES = [SOURCE / "README.md", *sorted(SOURCE.glob("docs/*.md")), *sorted(SOURCE.glob("examples/*/README.md"))]
SKILLS = sorted(SOURCE.glob("templates/skills/**/*.md"))


def each_of(files):
    return pytest.mark.parametrize("page", files, ids=lambda page: str(page.relative_to(SOURCE)))


def prose(page):
    return re.sub(r"(?ms)^(`{3,}).*?^\1$", "", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def options_of(command):
    parameters = command.get_params(click.Context(command))
    return {name for parameter in parameters for name in (*parameter.opts, *parameter.secondary_opts)}


def test_the_references_are_as_make_docs_writes_them():
    for name, text in pages().items():
        assert (SOURCE / "docs" / name).read_text() == text, "Run: make docs"


@each_of(PAGES)
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`]*`", "", prose(page))):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@each_of(PAGES + SKILLS)
def test_commands_in_prose_exist_and_have_the_options_shown(page):
    for span in re.findall(r"`([^`]*)`", prose(page)):
        if not span.startswith("flow "):
            continue
        command, options = flow, options_of(flow)
        for word in re.sub(r"(-C|--config) \S+", "", span).split()[1:]:
            if option := re.match(r"\[?(--?[a-zA-Z][\w-]*)", word):
                assert option[1] in options, span
            elif isinstance(command, click.Group) and re.fullmatch(r"[a-z][a-z-]*", word):
                command = command.get_command(click.Context(command), word)
                assert command, span
                options = options_of(command)
