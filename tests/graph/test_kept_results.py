"""What `status`, `validate` and `check` keep between runs never changes what they say."""

import os
import random
import shutil
from pathlib import Path

import pytest

from dodo_flow.base.errors import FlowError
from dodo_flow.base.tree import Checkout
from dodo_flow.base.user_folders import cache_folder, user_schemas, user_settings_file
from dodo_flow.ops.check.project import check_project
from dodo_flow.ops.check.results import CheckRequest
from dodo_flow.ops.openspec.validate import validate_active
from dodo_flow.ops.views.overview import overview
from dodo_flow.store.results import Results
from tests.support.sflow import SPEC
from tests.support.specs import MAIN, delta, limit, removal, requirement, spec, write_change

SCHEMA = "artifacts: [{{id: note, generates: {}, template: note.md}}]\n"
DELTAS = [
    delta(modified=limit(5)),
    delta(modified=limit(9)),
    delta(removed=removal("Limit")),
    delta(added=requirement("Quota")),
    delta(modified=requirement("Quota", "It SHALL be fair.")),
    "",
    b"\xff",
]
IN_A_CHANGE = {
    "specs/seeds/spec.md": DELTAS,
    "specs/loans/spec.md": DELTAS,
    "specs/stray.md": DELTAS[:1],
    "tasks.md": ["- [ ] 1.1 Sow\n", "- [x] 1.1 Sow\n", "- Sow\n"],
    "proposal.md": ["## Why\nSeeds.\n", "None"],
    "request.md": ["Add a page.\n"],
    ".openspec.yaml": ["schema: notes\n", "schema: spec-driven\nskip_specs: true\n", "workflow: tweak\n", "["],
    "ABANDONED.md": ["No.\n"],
    "flow.lock": ["targets: {}\nversion: 1\n"],
}
FILES = {
    MAIN: [spec(limit()), spec(limit(4), requirement("Quota")), "# Empty\n"],
    "flow.yaml": ["workflow: hotfix\n", "gates: [dp-1]\n", "colour: red\n"],
    "package.json": ['{"dependencies": {"react": "19"}}', "{}"],
    "openspec/config.yaml": ["schema: notes\n", "rules: 3\n"],
    "openspec/schemas/notes/schema.yaml": [SCHEMA.format("note.md"), SCHEMA.format("tasks.md")],
    **{f"openspec/changes/{name}/{path}": texts for name in "abc" for path, texts in IN_A_CHANGE.items()},
}


def all_that_is_said(root):
    questions = [
        lambda: overview(root, None, fold=True),
        lambda: overview(root, None, fold=False),
        lambda: check_project(root, CheckRequest()),
        lambda: [(each.id, each.findings) for each in validate_active(root, ["change", "spec"], strict=False)],
    ]
    for ask in questions:
        try:
            yield ask()
        except FlowError as error:
            yield str(error)


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 4))])
def test_after_any_edit_the_answers_are_those_of_a_first_run(folder, monkeypatch, seed):
    chance = random.Random(seed)
    for name in "abc":
        write_change(folder, name, DELTAS[0])
    seen = set()
    for _ in range(60):
        path = chance.choice([*FILES, MAIN, MAIN])
        if folder.exists(path) and chance.random() < 0.6:
            (folder.root / path).unlink()
        else:
            # Neither a file's time nor its size may be relied on.
            os.utime(folder.write(path, chance.choice(FILES[path])), (0, 0))
        remembering = list(all_that_is_said(folder.root))
        with monkeypatch.context() as patch:
            patch.setenv("XDG_CACHE_HOME", os.devnull)
            assert remembering == list(all_that_is_said(folder.root)), path
        seen.add(repr(remembering))
    assert len(seen) > 10


def test_only_the_result_whose_files_changed_is_worked_out_again(folder):
    def worked_on():
        names = []
        with Results(folder.root, Checkout(folder.root), "test") as results:
            results.tree.read("flow.yaml")
            for name in "ab":
                path = f"openspec/changes/{name}/tasks.md"
                results.get(
                    name, str | None, lambda name=name, path=path: names.append(name) or results.tree.text(path)
                )
        return names

    assert worked_on() == ["a", "b"]
    assert worked_on() == []
    folder.write("openspec/changes/b/tasks.md", "None")
    assert worked_on() == ["b"]
    folder.write("flow.yaml", "")
    assert worked_on() == ["a", "b"]


def test_the_users_own_settings_and_schemas_count(folder):
    write_change(folder, "one", DELTAS[0])

    def outline():
        [change] = overview(folder.root, None, fold=True).changes
        return change.workflow, change.targets[0].reasons

    assert outline()[0] == "sflow"
    user_settings_file().parent.mkdir(parents=True)
    user_settings_file().write_text("workflow: tweak\n")
    assert outline()[0] == "tweak"
    folder.write("openspec/config.yaml", "schema: notes\n")
    (user_schemas() / "notes").mkdir(parents=True)
    for name in ("first.md", "later.md"):
        (user_schemas() / "notes/schema.yaml").write_text(SCHEMA.format(name))
        assert outline()[1][0] == f"{name} is absent or empty"


def test_a_result_that_depends_on_checks_follows_them(repository):
    repository.write("flow.yaml", "workflow: w\nworkflows: {w: {targets: {t: {type: check, checks: [test -f a]}}}}\n")
    repository.write("openspec/changes/one/request.md", "Go.\n")

    def status():
        return overview(repository.root, None, fold=True).changes[0].targets[0].status

    assert status() == "stale"
    repository.flow("check", "t", exit=1)
    assert status() == "invalid"


def test_a_damaged_or_unwritable_cache_changes_nothing(folder):
    folder.write(MAIN, spec(limit()))
    write_change(folder, "one", DELTAS[4])
    expected = folder.flow("validate", "--all").output
    file = cache_folder(folder.root) / "results/validate"
    kept = file.read_bytes()
    assert b"Quota" in kept
    for damaged in (kept.replace(b"Quota", b"Quote"), kept[:-9], b""):
        file.write_bytes(damaged)
        assert folder.flow("validate", "--all").output == expected
    shutil.rmtree(Path.home() / ".cache")
    (Path.home() / ".cache").write_text("")
    assert folder.flow("validate", "--all").output == expected


def test_a_managed_change_that_was_fresh_is_seen_to_go_stale_and_back(closed):
    def faults():
        return [each.message for judged in check_project(closed.root, CheckRequest()) for each in judged.findings]

    assert faults() == []
    closed.replace(SPEC, "return 1.", "return 7.")
    assert faults()[0].startswith("design is stale")
    closed.replace(SPEC, "return 7.", "return 1.")
    assert faults() == []
    closed.configure(roles={"spec-writer": {"append": "Be brief."}})
    assert "its role's prompt is new" in faults()[0]


def test_a_template_behind_a_link_in_the_users_schema_counts(repository):
    (user_schemas() / "notes").mkdir(parents=True)
    (user_schemas() / "notes/schema.yaml").write_text(SCHEMA.format("note.md"))
    (dotfiles := Path.home() / "dotfiles").mkdir()
    (user_schemas() / "notes/templates").symlink_to(dotfiles)
    (dotfiles / "note.md").write_text("# One\n")
    repository.write("openspec/config.yaml", "schema: notes\n")
    repository.write("openspec/changes/one/note.md", "Sow.\n")
    repository.flow("accept", "note")
    repository.flow("check")
    (dotfiles / "note.md").write_text("# Two\n")
    assert "its template changed" in repository.flow("check", exit=1).output


def test_settings_from_a_pipe_are_refused_and_not_lost(folder):
    write_change(folder, "one", DELTAS[0])
    said = folder.flow("check", env={"FLOW_CONFIG": "/dev/stdin"}, stdin="stale: warning\n", exit=2).output
    assert "cannot come from a pipe" in said


def test_a_failure_is_not_kept(folder, monkeypatch):
    def statement(first, last):
        return requirement("Limit", f"A grower SHALL {first}.\nOne.\nTwo.\nThree.\nA keeper SHALL {last}.")

    folder.write(MAIN, spec(statement("sow", "count")))
    write_change(folder, "one", delta(modified=statement("reap", "count")))
    write_change(folder, "two", delta(modified=statement("sow", "weigh")))
    folder.flow("archive", "two", "--yes")
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(folder.root))
        assert "'git' is not installed" in overview(folder.root, None, fold=True).changes[0].error
    assert overview(folder.root, None, fold=True).changes[0].error is None
