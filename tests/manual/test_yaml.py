"""flow reads each YAML example, as the file that the page says it is."""

import pytest
import yaml

from tests.manual.shown import PAGES, block_with, blocks
from tests.support.specs import delta, requirement, write_change

# By how it starts. Every other YAML block is taken for a flow.yaml.
NOT_SETTINGS = {
    "tasks:": "a contract's entries, read below",
    "targets:\n  design:\n    hand:": "a lock, read below",
    "---\ntone:": "the front matter of ui-design.md",
    "# .pre-commit-config.yaml": "the pre-commit framework's file",
    "- uses:": "steps of a GitHub workflow",
}
EXAMPLES = [block for page in PAGES for block in blocks(page) if block.language in ("yaml", "yml")]
CHANGE = "openspec/changes/due-dates"


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.place)
def test_it_is_yaml_and_flow_can_use_it_as_settings(folder, example):
    assert list(yaml.safe_load_all(example.text))
    if not example.text.startswith(tuple(NOT_SETTINGS)):
        folder.write("flow.yaml", example.text)
        folder.write("prompts/spec-writer.md", "Write specs.\n")
        folder.write(f"{CHANGE}/request.md", "Add due dates.\n")
        # The status of a change needs its workflow too, and so has that checked.
        assert folder.json("status")["changes"][0]["targets"]


def statuses(folder):
    return {target["id"]: target for target in folder.json("status")["changes"][0]["targets"]}


def test_the_contracts_entry_is_sound(folder):
    sections = ("Intent Lock", "Approved Behavior", "Design Constraints", "Test Obligations", "Task Batches")
    entries = block_with("docs/sflow.md", "covers:") + '  - {id: "1.1", kind: manual}\n'
    head = "".join(f"## {name}\n\nAs planned.\n\n" for name in sections)
    folder.write(f"{CHANGE}/execution-contract.md", f"{head}```yaml\n{entries}```\n")
    folder.write(f"{CHANGE}/tasks.md", "- [ ] 1.1 Agree a format\n- [ ] 1.2 Read dates\n")
    write_change(folder, "due-dates", delta(added=requirement("Due dates")), "todo")
    assert statuses(folder)["contract"]["status"] != "invalid"
    assert "task:1.2" in statuses(folder)


def test_the_lock_is_read_as_a_receipt(folder):
    folder.write(f"{CHANGE}/flow.lock", block_with("docs/lock.md", "patches:"))
    folder.write(f"{CHANGE}/proposal.md", "Not the proposal that the design was made from.\n")
    folder.write(f"{CHANGE}/design.md", "A design.\n")
    assert "proposal.md changed" in statuses(folder)["design"]["reasons"]
