"""Through the command: no name, link, lock, contract, workflow or import reaches a file outside the project."""

import shutil

import pytest

from tests.support.sflow import CHANGE, CONTRACT, DESIGN, LOCK

SECRET = "## Secret\n\n- [ ] T001 hunter2\n"
UP = "../../../../outside"


@pytest.fixture(autouse=True)
def outside(scenario, tmp_path):
    """Afterwards, this folder is as it was, and neither a prompt nor the project holds its text."""
    (folder := tmp_path / "outside").mkdir()
    (secret := folder / "secret.md").write_text(SECRET)
    yield folder
    assert (list(folder.iterdir()), secret.read_text()) == ([secret], SECRET)
    assert not any("hunter2" in call["prompt"] for call in scenario.all_calls())
    files = (file for file in scenario.root.rglob("*") if file.is_file() and not file.is_symlink())
    assert not any(b"hunter2" in file.read_bytes() for file in files)


@pytest.mark.parametrize("path", [f"{CHANGE}/request.md", DESIGN, "openspec/standing-orders.md", LOCK, "flow.yaml"])
def test_a_linked_file(planned, outside, path):
    (planned.root / path).unlink(missing_ok=True)
    (planned.root / path).symlink_to(outside / "secret.md")
    done = planned.flow("build", "-B", "design", exit=None)
    assert done.returncode
    assert "outside the project" in done.output


@pytest.mark.parametrize("path", [f"{CHANGE}/specs", "openspec/changes"])
def test_a_linked_folder(planned, outside, path):
    shutil.rmtree(planned.root / path)
    (planned.root / path).symlink_to(outside)
    assert "outside the project" in planned.flow("build", "closing", exit=1).output


def test_a_link_that_an_agent_leaves(planned, outside):
    (planned.root / DESIGN).unlink()
    planned.flow("revise", "design", "Again")
    planned.script(f"(CHANGE / 'design.md').symlink_to({str(outside / 'secret.md')!r}); done = True")
    assert "outside the project" in planned.flow("build", "design", exit=1).output
    assert not planned.exists(DESIGN)


@pytest.mark.parametrize("command", [["new"], ["archive", "--yes"], ["status", "-c"], ["build", "-c"], ["show"]])
def test_a_change_name(planned, command):
    assert planned.flow(*command, "../../../outside", exit=None).returncode in (1, 2)


@pytest.mark.parametrize(
    "keys",
    [f'covers: ["{UP}/secret.md#Secret"]', 'covers: ["/link/secret.md#Secret"]', "reads: [../outside/secret.md]"],
)
def test_a_contract_entry(planned, outside, keys):
    (planned.root / "link").symlink_to(outside)
    planned.replace(CONTRACT, 'covers: ["calc/one"]', keys)
    assert "hunter2" not in planned.flow("approve", "--yes", exit=None).output
    assert planned.statuses()["contract"] == "invalid"


@pytest.mark.parametrize("cwd", ["../outside", "link"])
def test_the_folder_of_a_check(planned, outside, cwd):
    (planned.root / "link").symlink_to(outside)
    planned.commit("A link")
    planned.replace(CONTRACT, "- run: sh tests/one.sh", f"- {{run: touch ran, cwd: {cwd}}}")
    planned.flow("approve", "--yes", exit=None)
    planned.script("done = target == 'contract'")
    assert f"'{cwd}'" in planned.flow("build", "task:1.1", exit=None).output


@pytest.mark.parametrize("key", ["in", "context", "template", "out"])
@pytest.mark.parametrize("path", [f"{UP}/secret.md", "/link/secret.md"])
def test_a_workflow(scenario, outside, key, path):
    scenario.start()
    (scenario.root / "link").symlink_to(outside)
    target = {"in": "request.md", "out": "note.md", key: path}
    scenario.configure(workflow="own", workflows={"own": {"targets": {"note": target}}})
    done = scenario.flow("build", exit=None)
    assert done.returncode
    assert "outside the project" in done.output or "no path in the project" in done.output


def test_names_in_a_lock(approved):
    approved.finish()
    approved.replace(LOCK, "- calc/one.sh", "- ../outside/secret.md")
    approved.replace(LOCK, "  design.md:", f"  {UP}/secret.md:")
    assert approved.statuses()["tasks"] == "stale"
    approved.flow("build", "closing", exit=None)
    approved.flow("undo", "design", exit=None)
    approved.flow("repair", exit=None)


def test_a_linked_plan_is_not_imported(planned, outside):
    (planned.root / "tasks.md").symlink_to(outside / "secret.md")
    assert "outside the project" in planned.flow("import", "tasks.md", exit=1).output
