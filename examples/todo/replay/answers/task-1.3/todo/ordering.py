"""The order of the list."""

from todo.store import Item


def earliest_first(items: list[Item]) -> list[Item]:
    return sorted(items, key=lambda item: ("due" not in item, item.get("due", "")))
