"""The `add` and `list` commands."""

from argparse import ArgumentParser
from pathlib import Path

from todo import store


def main(argv: list[str], file: Path) -> int:
    parser = ArgumentParser(prog="todo")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("add").add_argument("title")
    commands.add_parser("list")
    arguments = parser.parse_args(argv)

    items = store.load(file)
    if arguments.command == "add":
        store.save(file, [*items, {"title": arguments.title}])
    else:
        for item in items:
            print(item["title"])
    return 0
