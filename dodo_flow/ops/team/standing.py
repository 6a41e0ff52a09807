"""Standing orders: the one file that reaches every prompt."""

import re

from dodo_flow.base.files import decode
from dodo_flow.base.layout import STANDING_ORDERS
from dodo_flow.documents.markdown.structure import LIST_MARKER
from dodo_flow.graph.project import Project
from dodo_flow.ops import person
from dodo_flow.ops.team.records import as_text, with_line, write

_BETWEEN_ORDERS = re.compile(rf"(?m)^{LIST_MARKER}[ \t]+|^#+ .*$|\n[ \t]*\n(?=\S)")


def orders(project: Project) -> list[str]:
    """The standing orders: each list item or paragraph of the file, on one line."""
    return _orders_in(project.tree.text(STANDING_ORDERS) or "")


def add(project: Project, text: str) -> list[str]:
    person.refuse_agents("give a standing order")
    order = " ".join(as_text(text, "order").split())

    def rewrite(data: bytes | None) -> bytes | None:
        is_there = order in _orders_in(decode(STANDING_ORDERS, data or b""))
        return data if is_there else with_line((data or b"").decode(), f"- {order}").encode()

    write(project, STANDING_ORDERS, rewrite)
    return orders(project.reread())


def _orders_in(text: str) -> list[str]:
    return [" ".join(part.split()) for part in _BETWEEN_ORDERS.split(text) if part and part.strip()]
