"""Real OpenSpec projects, with no set-up."""

import re

import pytest

from tests.support.project import shared

TREES = [
    "Eeymoo-peregrine",
    "EvanSener-snw-agent-link",
    "Fission-AI-OpenSpec",
    "Soju06-codex-lb",
    "theoden8-webspace_app",
]

CONTRACT_FROM_THE_PROMPT = """
    ids = re.findall(r'^- "(.+?)":', prompt.partition("## Open tasks")[2].partition("\\n## ")[0], re.MULTILINE)
    entries = [{"id": ids[0], "writes": ["src"], "checks": ["false"]}]
    entries += [{"id": each, "kind": "manual"} for each in ids[1:]]
    sections = ("Intent Lock", "Approved Behavior", "Design Constraints", "Test Obligations", "Task Batches")
    head = "".join(f"## {name}\\n\\n" for name in sections)
    write(CHANGE / "execution-contract.md", f"{head}```yaml\\ntasks: {json.dumps(entries)}\\n```\\n")
    done = True
"""


@pytest.mark.parametrize("tree", TREES)
def test_status_counts_every_change_writes_nothing_and_fits_a_screen(folder, tree):
    folder.copy_from(shared(f"samples/openspec/{tree}"))
    before = folder.contents()
    changes = folder.json("status")["changes"]
    assert len(changes) == len([each for each in (folder.root / "openspec/changes").iterdir() if each.is_dir()])
    for change in changes:
        text = before.get(f"openspec/changes/{change['id']}/tasks.md", b"").decode()
        assert change["tasks"]["done"] == len(re.findall(r"(?mi)^\s*[-*] \[x\]", text)), change["id"]
        assert not change["managed"]
        assert change["state"] in ("exploring", "specifying", "bridging")
    lines = folder.flow("status").stdout.splitlines()
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 110
    assert folder.contents() == before


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tree", "change"),
    [("theoden8-webspace_app", "android-auth-proxy-relay"), ("Eeymoo-peregrine", "multi-profile-config")],
)
def test_a_half_done_change_gets_its_contract_in_one_call(scenario, tree, change):
    scenario.copy_from(shared(f"samples/openspec/{tree}"))
    scenario.git("init", "-q")
    scenario.configure()
    scenario.commit("Start")
    scenario.script(CONTRACT_FROM_THE_PROMPT)
    assert "flow approve" in scenario.flow("build", "closing", "-c", change, exit=3).stdout
    assert scenario.calls() == ["contract"]
    folder = f"?? openspec/changes/{change}"
    assert scenario.git("status", "--porcelain").splitlines() == [
        f"{folder}/execution-contract.md",
        f"{folder}/flow.lock",
    ]
