"""Placing a graph's boxes in rows, for a page that runs no script. Each is in a row below all that it follows."""

from collections import defaultdict

from msgspec import Struct

from dodo_flow.base import dag
from dodo_flow.ops.page.change import Node

_WIDTH, _HEIGHT, _GAP_X, _GAP_Y = 200, 44, 16, 24
_PER_ROW = 5


class Box(Struct):
    node: Node
    x: int
    y: int
    width: int = _WIDTH
    height: int = _HEIGHT


class Layout(Struct):
    boxes: list[Box]
    arrows: list[str]
    """SVG paths."""
    width: int
    height: int


def draw(nodes: list[Node]) -> Layout:
    """Place the nodes, which must come in an order in which they can be built."""
    depths = dag.depths({node.id: node.after for node in nodes})
    layers: dict[int, list[Node]] = defaultdict(list)
    for node in nodes:
        layers[depths[node.id]].append(node)
    rows = [layer[at : at + _PER_ROW] for layer in layers.values() for at in range(0, len(layer), _PER_ROW)]
    step_x, step_y, widest = _WIDTH + _GAP_X, _HEIGHT + _GAP_Y, max(map(len, rows), default=0)
    boxes = {
        node.id: Box(node, (widest - len(row)) * step_x // 2 + column * step_x + _GAP_X, number * step_y + 2)
        for number, row in enumerate(rows)
        for column, node in enumerate(row)
    }
    arrows = [_arrow(boxes[name], box) for box in boxes.values() for name in box.node.after]
    return Layout(list(boxes.values()), arrows, widest * step_x + _GAP_X, max(len(rows) * step_y - _GAP_Y + 4, 0))


def _arrow(start: Box, end: Box) -> str:
    x1, y1, x2, y2 = start.x + _WIDTH // 2, start.y + _HEIGHT, end.x + _WIDTH // 2, end.y
    return f"M{x1} {y1}C{x1} {y1 + _GAP_Y // 2} {x2} {y2 - _GAP_Y} {x2} {y2}"
