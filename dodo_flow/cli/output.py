"""Printing. Text from files and agents stays text: it cannot move the cursor or set colours."""

import os
import re

import click
import msgspec

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    return _CONTROL_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], text)


def say(text: str = "", *, label: str = "", colour: str | None = None, err: bool = False) -> None:
    """Print `text`, after a `label` that is coloured on a terminal."""
    label = printable(label)
    if colour and not os.environ.get("NO_COLOR"):
        label = click.style(label, fg=colour)
    click.echo(label + printable(text), err=err)


def say_json(document: object) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(document), indent=2))


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


STATUS_COLOURS = {"fresh": "green", "stale": "yellow", "missing": "yellow", "invalid": "red", "waiting": "cyan"}


def say_diff(diff: str, indent: str = "") -> None:
    for line in diff.split("\n") if diff else ():
        say(label=indent + line, colour={"+": "green", "-": "red", "@": "cyan"}.get(line[:1]))
