"""Printing. Text from files and agents stays text: it cannot steer the terminal or a CI runner."""

import os
from collections.abc import Iterable

import click
import msgspec

from dodo_flow.base.lazy_pattern import lazy_pattern
from dodo_flow.base.text import STEERING, visible

# The first character of what a CI runner acts on: `::command` at the start of a line, and `##[` anywhere in one.
_CI_COMMAND = lazy_pattern(
    r"(?im)^([^\S\n]*+):(?=:(?:error|warning|notice|debug|echo|(?:end)?group|(?:add|remove|set|save|stop)-[a-z]+)[ :])"
    r"|#(?=#(?:vso)?\[)"
)


def printable(text: str) -> str:
    """`text` made `visible`, with any command to a CI runner escaped."""
    text = visible(text)
    if "::" in text or "##" in text:
        return _CI_COMMAND.sub(lambda found: f"{found[1] or ''}\\x{ord(found[0][-1]):02x}", text)
    return text


def json_text(data: bytes) -> str:
    """The same JSON with every steering character escaped. An encoder escapes only the first 32 controls."""
    text = data.decode()
    if not text.isascii() or "\x7f" in text:
        text = STEERING.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
    return text.replace("##[", "#\\u0023[").replace("##vso[", "#\\u0023vso[")


def say(text: str = "", *, label: str = "", colour: str | None = None, err: bool = False) -> None:
    """Print `text`, after a `label` that is coloured on a terminal."""
    label = printable(label)
    if colour and not os.environ.get("NO_COLOR"):
        label = click.style(label, fg=colour)
    click.echo(label + printable(text), err=err)


def say_warnings(warnings: Iterable[object]) -> None:
    """Print each on stderr, which leaves a command's JSON whole."""
    for warning in warnings:
        say(str(warning), label="warning: ", colour="yellow", err=True)


def say_json(document: object) -> None:
    click.echo(json_text(msgspec.json.format(msgspec.json.encode(document), indent=2)))


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
STATUS_COLOURS = {
    "fresh": "green",
    "stale": "yellow",
    "missing": "yellow",
    "invalid": "red",
    "failed": "red",
    "waiting": "cyan",
}


def option_lines(options: list[str], recommendation: str) -> list[str]:
    """A question's options, numbered, with the recommendation."""
    lines = [f"  {n}. {each}{' (recommended)' if each == recommendation else ''}" for n, each in enumerate(options, 1)]
    return [*lines, f"  Recommended: {recommendation}"] if recommendation and recommendation not in options else lines


def say_diff(diff: str, indent: str = "") -> None:
    for line in diff.split("\n") if diff else ():
        say(label=indent + line, colour=DIFF_COLOURS.get(line[:1]))
