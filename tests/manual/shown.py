"""What the manual shows, read from its own text: fenced blocks, the commands in them, and each `--help`'s examples."""

import re
from dataclasses import dataclass

import click
from markdown_it import MarkdownIt

from dodo_flow.cli.main import flow
from tests.support.project import SOURCE

# commands.md is a copy of `--help`, whose examples are read at their source.
PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in SOURCE.glob("docs/*.md") if page.name != "commands.md")]
_SHELL = ("", "sh", "bash", "shell", "console")


@dataclass(frozen=True)
class Block:
    place: str
    language: str
    text: str


@dataclass(frozen=True)
class Shown:
    place: str
    command: str
    output: tuple[str, ...] = ()


def blocks(page):
    fences = (token for token in MarkdownIt().parse((SOURCE / page).read_text()) if token.type == "fence")
    return [Block(f"{page}:{fence.map[0] + 1}", fence.info, fence.content) for fence in fences]


def block_with(page, text):
    [found] = [block.text for block in blocks(page) if text in block.text]
    return found


def commands_on(page):
    return [shown for block in blocks(page) if block.language in _SHELL for shown in _commands_in(block)]


def _commands_in(block):
    """A block with prompts may show output under each command. In any other, every line is a command."""
    has_prompts = block.text.startswith("$ ")
    for entry in re.split(r"(?m)^\$ ", block.text) if has_prompts else block.text.splitlines():
        command, *output = entry.splitlines() or [""]
        if command := re.sub(r"(^|\s+)# .*", "", command):
            yield Shown(block.place, command, tuple(filter(None, output)))


def help_examples():
    return list({shown.command: shown for shown in _examples_under(click.Context(flow, info_name="flow"))}.values())


def _examples_under(context):
    for lines in re.findall(r"(?m)^ *Examples?:\n((?:.+\n?)+)", context.get_help()):
        for line in lines.splitlines():
            # Two spaces part an example from what it is for.
            yield Shown(f"{context.command_path} --help", line.strip().partition("  ")[0])
    if isinstance(context.command, click.Group):
        for name in context.command.list_commands(context):
            yield from _examples_under(click.Context(context.command.get_command(context, name), context, name))
