import os
from pathlib import Path

import pytest

from tests.support.sflow import DESIGN, SPEC


@pytest.mark.slow
def test_gc_drops_what_is_old_and_keeps_spending_and_every_text_that_flow_replaced(closed):
    closed.write(DESIGN, closed.read(DESIGN) + "\nNever committed.\n")
    closed.replace(SPEC, "return 2", "return 20")
    closed.script(
        "write(CHANGE / 'design.md', '## Architecture\\n\\nNew.\\n\\n## Constraints\\n\\nNone.\\n'); done = True"
    )
    closed.flow("build", "design", exit=3)
    closed.flow("accept", "design", "--candidate")
    spent = closed.json("cost")
    closed.git("mv", "openspec/changes/demo", "elsewhere")
    content = closed.root / ".git/flow/content"
    for file in (closed.root / ".git/flow").rglob("*"):
        os.utime(file, (0, 0))
    before = set(content.iterdir())

    closed.flow("gc", "-n")
    assert set(content.iterdir()) == before
    closed.flow("gc", "--logs", "0")
    assert set(content.iterdir()) < before
    assert not list(Path.home().glob(".cache/dodo-flow/*/workspaces/*/work"))
    closed.git("mv", "elsewhere", "openspec/changes/demo")
    assert closed.json("cost") == spent
    closed.flow("undo", "design")
    assert "Never committed." in closed.read(DESIGN)
