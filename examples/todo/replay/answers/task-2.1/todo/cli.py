"""The `add` and `list` commands."""

import sys
from argparse import ArgumentParser
from datetime import date
from pathlib import Path

from todo import store
from todo.dates import parse_due
from todo.ordering import earliest_first
from todo.urgency import mark


def main(argv: list[str], file: Path) -> int:
    parser = ArgumentParser(prog="todo")
    commands = parser.add_subparsers(dest="command", required=True)
    add = commands.add_parser("add")
    add.add_argument("title")
    add.add_argument("--due", metavar="DATE", help="YYYY-MM-DD, today, tomorrow or +N")
    commands.add_parser("list")
    arguments = parser.parse_args(argv)

    items, today = store.load(file), date.today()
    if arguments.command == "add":
        item = {"title": arguments.title}
        if arguments.due is not None:
            try:
                item["due"] = parse_due(arguments.due, today).isoformat()
            except ValueError as error:
                print(error, file=sys.stderr)
                return 2
        store.save(file, [*items, item])
    else:
        for item in earliest_first(items):
            print(describe(item, today))
    return 0


def describe(item: store.Item, today: date) -> str:
    if "due" not in item:
        return item["title"]
    notes = filter(None, [item["due"], mark(date.fromisoformat(item["due"]), today)])
    return f"{item['title']} ({', '.join(notes)})"
