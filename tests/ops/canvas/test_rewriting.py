"""Saving a drawing changes only the text of what was edited."""

import json
import random
from functools import partial

import pytest

from dodo_flow.ops.canvas.rewriting import rewritten

LAYOUTS = [
    partial(json.dumps, indent=4),
    partial(json.dumps, separators=(",", ":")),
    json.dumps,
    lambda value: json.dumps(value, indent="\t").replace("\n", "\r\n") + "\r\n",
]
BY_HAND = """\ufeff
{
  "name" : "Caf\\u00e9", "7": 1.50,

  "edges": [
    { "from": "a", "to": "b" },
    { "from": "b", "to": "c" },

    { "from": "c",   "to": "d" }
  ]
}"""


def any_value(chance, depth):
    if depth == 0 or chance.random() < 0.2:
        return chance.choice([None, 2, 3.5, "", 'a"], {\n', "b"])
    items = [any_value(chance, depth - 1) for _ in range(chance.randrange(4))]
    return items if chance.random() < 0.5 else dict(zip("abc", items, strict=False))


@pytest.mark.parametrize("written", LAYOUTS)
def test_any_edit_gives_the_new_content_in_the_old_layout(written):
    chance = random.Random(1)
    for _ in range(300):
        old, new = ({"nodes": any_value(chance, 3), "edges": any_value(chance, 2)} for _ in range(2))
        text = rewritten(written(old), new)
        assert json.loads(text) == new
        assert "".join(text.split()) == "".join(written(new).split())


@pytest.mark.parametrize("written", LAYOUTS)
def test_what_is_added_is_laid_out_like_the_rest(written):
    old = {"nodes": [{"id": "a"}], "edges": []}
    new = {"nodes": [{"id": "a", "inputs": ["x"]}, {"id": "b"}], "edges": [{"from": "a", "to": "b"}]}
    assert rewritten(written(old), new) == written(new)
    assert rewritten(written(new), old) == written(old)


def test_a_file_laid_out_by_hand_keeps_all_that_was_not_edited():
    edges = [{"from": "a", "to": "b"}, {"from": "c", "to": "d"}, {"from": "d", "to": "e"}]
    expected = BY_HAND.replace('    { "from": "b", "to": "c" },\n', "")
    expected = expected.replace('"d" }\n', '"d" },\n\n    {"from": "d", "to": "e"}\n')
    assert rewritten(BY_HAND, {"7": 1.5, "name": "Café", "edges": edges}) == expected
