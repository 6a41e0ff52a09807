"""Several roots in one repository: what they inherit, what they may write, and what the top says of them."""

import os
import shutil
from pathlib import Path

import pytest

from dodo_flow.base.commands import Check
from dodo_flow.base.errors import UnreadableError
from dodo_flow.base.settings.loading import load_settings
from dodo_flow.base.tree import Checkout
from dodo_flow.documents.tasks.task import Task, task_faults
from dodo_flow.ops.roots.discovery import roots_below
from tests.support.project import SOURCE, Project
from tests.support.sflow import Scenario

APP = "packages/app"
ROOT_MARK = "openspec/config.yaml"


def add_root(repository, folder, settings=None):
    repository.write(f"{folder}/{ROOT_MARK}", "schema: spec-driven\n")
    if settings is not None:
        repository.write(f"{folder}/flow.yaml", settings)
    return Project(repository.root / folder)


def settings_of(root):
    return load_settings(Checkout(root.root)).sound()


def test_inherited_paths_and_commands_start_beside_their_file(repository):
    repository.write("tools/agent.py", "")
    repository.write(
        "flow.yaml",
        """
        agents: {default: {use: command, run: [python, tools/agent.py, absent.py]}}
        roles: {writer: {prompt_file: tools/writer.md}}
        checks: [make test, {run: make lint, cwd: packages/app}]
        workspace: {setup: make install, copy: [.env]}
        shared_writes: [uv.lock, "**/snapshots", "packages/*/api.json", "docs/*.md"]
        """,
    )
    settings = settings_of(add_root(repository, APP))
    assert settings.agents["default"].run == ["python", "../../tools/agent.py", "absent.py"]
    assert settings.roles["writer"].prompt_file == "../../tools/writer.md"
    assert settings.checks == [Check("make test", cwd="../.."), Check("make lint")]
    assert (settings.workspace.setup, settings.workspace.copy) == (["cd ../..; make install"], ["../../.env"])
    assert settings.shared_writes == ["../../uv.lock", "**/snapshots", "api.json"]


def test_a_root_with_settings_inherits_only_if_it_asks(repository):
    repository.write("flow.yaml", "limits: {calls: 7, usd: 3}\nchecks: [make test]\n")
    alone = settings_of(add_root(repository, "alone", "limits: {calls: 9}\n"))
    asking = add_root(repository, APP, "inherit: true\nlimits: {calls: 9}\n")
    assert (alone.limits.usd, alone.checks) == (25, [])
    assert (settings_of(asking).limits.calls, settings_of(asking).limits.usd) == (9, 3)
    assert "../../flow.yaml:1" in asking.flow("config", "limits.usd").stdout


def test_nothing_is_inherited_from_outside_the_repository(repository):
    (repository.root.parent / "flow.yaml").write_text("limits: {calls: 7}\n")
    app = add_root(repository, APP)
    assert settings_of(app).limits.calls == 200
    for path in ("../../../flow.yaml", "../../.git/config"):
        with pytest.raises(UnreadableError):
            Checkout(app.root).read(path)


def test_an_inherited_workflow_finds_its_template_and_a_fault_names_the_file(repository):
    repository.write("forms/note.md", "# Note\n")
    repository.write("flow.yaml", "workflows: {memo: {targets: {note: {out: note.md, template: forms/note.md}}}}\n")
    app = add_root(repository, APP)
    app.flow("new", "demo", "Say it", "--workflow", "memo")
    repository.git("add", "-A")
    assert "Checked 1 change" in repository.flow("check", "--staged").stdout
    repository.write("flow.yaml", "limits: {calls: many}\n")
    assert "../../flow.yaml:1" in app.flow("status", exit=2).stderr


@pytest.mark.parametrize(
    ("path", "fault"),
    [
        ("../../uv.lock", None),
        ("../lib/src/**", None),
        ("../../../uv.lock", "outside the project"),
        ("../../.git/config", "outside the project"),
        ("src/../../lib/x.py", "outside the project"),
        ("../../packages/lib/x.py", "climbs further"),
        ("../../flow.yaml", "no task may write"),
        ("../lib/openspec/changes/theirs/tasks.md", "no task may write"),
    ],
)
def test_a_contract_may_name_files_up_to_the_top(path, fault):
    task = Task("1", writes=(path,), checks=(Check("make test", cwd="../.."),))
    found = [message for _, message, _ in task_faults([task], prefix=f"{APP}/")]
    assert [fault in each for each in found] == ([True] if fault else [])


def test_the_roots_below_are_those_that_inherit(repository):
    add_root(repository, APP)
    assert roots_below(repository.root) == []
    repository.write("flow.yaml", "")
    repository.write(".gitignore", "vendor/\n")
    add_root(repository, "vendor/lib")
    add_root(repository, "asking", "inherit: true\n")
    add_root(repository, "alone", "")
    add_root(repository, "alone/part")
    add_root(repository, "a/b/c/deep")
    repository.write("docs/openspec/notes.md", "No root.\n")
    assert roots_below(repository.root) == ["asking", APP]
    repository.git("add", "-A")
    assert roots_below(repository.root) == ["a/b/c/deep", "asking", APP]
    assert roots_below(repository.root / "alone") == ["part"]


def test_git_is_not_asked_again_while_the_index_stays(repository, monkeypatch):
    repository.write("flow.yaml", "")
    add_root(repository, "a/b/c/deep")
    repository.commit("Add a root")
    assert roots_below(repository.root) == ["a/b/c/deep"]
    monkeypatch.setenv("PATH", "")
    assert roots_below(repository.root) == ["a/b/c/deep"]


def test_status_check_and_validate_cover_the_roots_below(repository):
    repository.write("flow.yaml", "")
    app = add_root(repository, APP)
    app.flow("new", "demo", "Say it")
    app.write("openspec/specs/broken/spec.md", "Nothing.\n")
    assert [(each["root"], each["changes"][0]["id"]) for each in repository.json("status")["roots"]] == [(APP, "demo")]
    assert f"flow -C {APP} status" in repository.flow("status").stdout
    assert f"{APP}/openspec/specs/broken/spec.md:1" in repository.flow("check", exit=1).stdout
    assert [each["id"] for each in repository.json("validate", "--specs", exit=1)["items"]] == [f"{APP}:broken"]


@pytest.mark.slow
def test_a_root_keeps_to_its_contract_and_ignores_the_plans_of_others(scenario, tmp_path):
    scenario.git("init", "-q", "-b", "main")
    scenario.configure(hooks={"finish": [f"pwd > {tmp_path}/hook"]}, checks=["test -d packages"], execution={})
    app, other = Scenario(add_root(scenario, APP).root), add_root(scenario, "packages/other")
    scenario.commit("Start")
    app.flow("new", "demo", "one() SHALL return 1.")
    app.plan().replace(
        "openspec/changes/demo/execution-contract.md", "tests/one.sh]\n    tests", 'tests/one.sh, "**"]\n    tests'
    )
    app.approve().script("if attempt == 1 and target.startswith('task:'): write('../../stray', '')")
    assert "outside its boundary, which was undone: ../../stray" in app.flow("build", "closing").output
    assert Path((tmp_path / "hook").read_text().strip()) == scenario.root.resolve()

    other.flow("new", "demo", "two() SHALL return 2.")
    assert app.statuses()["checks"] == "fresh"
    other.write("code.sh", "")
    assert app.statuses()["checks"] != "fresh"


@pytest.mark.slow
def test_the_pnpm_example_adds_a_dependency_on_a_package_that_is_built(folder, monkeypatch):
    monkeypatch.setenv("PATH", f"{SOURCE}/.tools/pnpm/node_modules/.bin{os.pathsep}{os.environ['PATH']}")
    if not shutil.which("pnpm"):
        pytest.skip("pnpm is not installed; `make test-long` installs it")
    folder.copy_from(SOURCE / "examples/monorepo")
    folder.git("init", "-q", "-b", "main")
    folder.commit("chore: start")
    shop = Project(folder.root / "packages/shop")
    shop.flow("new", "receipts", "Print a receipt with prices in dollars")
    shop.flow("build", "closing", exit=3)
    shop.flow("approve", "--yes")

    assert "Print a receipt (red, then green)" in shop.flow("build", "closing").stdout

    assert "link:../money" in folder.git("show", "HEAD:pnpm-lock.yaml")
    assert folder.git("status", "--porcelain", "--ignored") == ""
    assert folder.git("log", "-1", "--format=%s", "pnpm-lock.yaml") == "feat(receipts): 1.1 Print a receipt"
    shop.flow("archive", "receipts", "--yes")
    assert "1 proven" in folder.flow("check", "proof").stdout


@pytest.mark.parametrize("has_settings", [False, True])
def test_init_in_a_package_goes_by_the_workspace_around_it(folder, has_settings):
    folder.copy_from(SOURCE / "examples/monorepo")
    folder.git("init", "-q", "-b", "main")
    if not has_settings:
        (folder.root / "flow.yaml").unlink()
    shop = Project(folder.root / "packages/shop")
    shop.flow("init")
    settings, install = settings_of(shop), "pnpm install --frozen-lockfile"
    assert (settings.inherit, settings.checks) == (has_settings, [Check("pnpm test")])
    assert settings.workspace.setup == ([f"cd ../..; {install}"] if has_settings else install)


def test_the_hook_at_a_top_with_no_plans_checks_the_roots_below(repository):
    repository.write("flow.yaml", "")
    add_root(repository, APP).write("openspec/specs/broken/spec.md", "Nothing.\n")
    repository.flow("install", "hooks")
    with pytest.raises(AssertionError, match=f"{APP}/openspec/specs/broken"):
        repository.commit("Add a spec")


@pytest.mark.slow
def test_a_run_waits_for_inherited_settings_to_be_committed(scenario):
    scenario.git("init", "-q", "-b", "main")
    scenario.configure()
    app = add_root(scenario, APP)
    app.flow("new", "demo", "one() SHALL return 1.")
    scenario.commit("Start")
    scenario.configure(limits={"calls": 1})
    assert "../../flow.yaml" in app.flow("run", "demo", exit=3).output
    assert scenario.calls() == []
