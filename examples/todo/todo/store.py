"""The list on disk: a JSON array of items, each with a title."""

import json
from pathlib import Path

Item = dict[str, str]


def load(file: Path) -> list[Item]:
    return json.loads(file.read_text()) if file.exists() else []


def save(file: Path, items: list[Item]) -> None:
    file.write_text(json.dumps(items, indent=2) + "\n")
