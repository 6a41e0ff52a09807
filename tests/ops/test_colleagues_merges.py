"""Two people's branches, merged by real git: with flow's driver, and without it, as on a code host."""

import subprocess

import pytest

from dodo_flow.ops.archive.combining import combined
from dodo_flow.store import lock
from dodo_flow.store.lock import Receipt
from tests.support.sflow import LOCK, TASKS
from tests.support.specs import MAIN, delta, limit, removal, rename, requirement, scenario, spec, write_change

RETURNS, LABELS, FEES = map(requirement, ("Returns", "Labels", "Fees"))


def conflicts(project, branch):
    subprocess.run(["git", "merge", "--no-edit", branch], cwd=project.root, capture_output=True)
    return project.git("diff", "--name-only", "--diff-filter=U").splitlines()


def archive_apart(project, ours, theirs):
    """Archive each delta on a branch of its own, and end on `ours`."""
    start = project.git("rev-parse", "HEAD")
    for name, text in {"theirs": theirs, "ours": ours}.items():
        project.git("switch", "-qc", name, start)
        write_change(project, name, text)
        project.flow("archive", name, "--yes")
        project.commit(f"Archive {name}")


@pytest.fixture
def library(repository):
    repository.write(MAIN, spec(limit(), RETURNS))
    repository.commit("Specify")
    return repository


@pytest.mark.slow
@pytest.mark.parametrize(
    ("ours", "theirs", "blocks"),
    [
        (delta(added=LABELS), delta(added=FEES), [limit(), RETURNS, LABELS, FEES]),
        (delta(removed=removal("Returns")), delta(added=FEES), [limit(), FEES]),
        (
            delta(added=LABELS, modified=limit(3, "by post", scenario("a"))),
            delta(added=FEES, modified=limit(3, "by post", scenario("b"))),
            [limit(3, "by post", scenario("a"), scenario("b")), RETURNS, LABELS, FEES],
        ),
    ],
    ids=["two added", "one removed", "two scenarios"],
)
def test_branches_that_archive_different_things_merge(library, ours, theirs, blocks):
    archive_apart(library, ours, theirs)
    assert conflicts(library, "theirs") == []
    assert library.read(MAIN) == spec(*blocks)


@pytest.mark.parametrize("has_spec", [True, False])
def test_a_merge_gives_the_bytes_of_archiving_in_turn(repository, has_spec):
    if has_spec:
        repository.write(MAIN, ("\ufeff" + spec(limit()).replace("\n", "\r\n")).encode())
        repository.commit("Specify")
    archive_apart(repository, delta(added=LABELS), delta(added=FEES))
    assert conflicts(repository, "theirs") == []
    merged = repository.contents()[MAIN]

    repository.git("reset", "-q", "--hard", "HEAD~")
    write_change(repository, "theirs", delta(added=FEES))
    repository.flow("archive", "theirs", "--yes")
    assert repository.contents()[MAIN] == merged


@pytest.mark.slow
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (delta(modified=limit(5)), delta(modified=limit(7))),
        (delta(modified=limit(5)), delta(removed=removal("Limit"))),
        (delta(added=FEES), delta(added=requirement("Fees", "A packet SHALL cost 2."))),
        (delta(added=FEES), delta(added=requirement("FEES", "A packet SHALL cost 2."))),
        (delta(renamed=rename("Returns", "Gifts")), delta(renamed=rename("Returns", "Refunds"))),
    ],
    ids=["edited twice", "edited and removed", "added twice", "added in other case", "renamed twice"],
)
def test_a_true_conflict_still_conflicts(library, ours, theirs):
    archive_apart(library, ours, theirs)
    assert conflicts(library, "theirs") == [MAIN]
    assert "\n<<<<<<< HEAD\n" in library.read(MAIN)


def test_a_requirement_that_was_moved_is_left_to_git():
    base, ours, theirs = (spec(*each).encode() for each in [(LABELS, FEES), (LABELS, FEES, RETURNS), (FEES, LABELS)])
    assert combined(MAIN, base, ours, theirs) is None


@pytest.mark.slow
def test_git_merges_as_ever_once_flow_is_gone(library):
    archive_apart(library, delta(modified=limit(5)), delta(added=FEES))
    command = library.git("config", "merge.flow.driver")
    library.git("config", "merge.flow.driver", command.replace("dodo-flow combine", "false"))
    assert conflicts(library, "theirs") == []
    assert library.read(MAIN) == spec(limit(5), RETURNS, FEES)


@pytest.mark.slow
def test_the_driver_is_added_once_and_below_a_persons_own_rules(repository):
    repository.write(".git/info/attributes", "spec.md merge=binary\n")
    repository.flow("install", "hooks")
    assert repository.git("check-attr", "merge", MAIN).endswith("binary")
    assert repository.git("check-attr", "merge", f"sub/{LOCK}").endswith("flow")
    repository.git("config", "--remove-section", "merge.flow")
    repository.flow("install", "hooks")
    assert "merge.flow" not in repository.git("config", "--list")


def test_ticks_merge_and_two_wordings_do_not():
    def tasks(marks, last="Show"):
        return f"- [{marks[0]}] 1.1 Store\r\n* [{marks[1]}] 1.2 Sort\r\n- [{marks[2]}] 1.3 {last}\r\n".encode()

    assert combined(TASKS, tasks("x  "), tasks(" x "), tasks("x x")) == tasks(" xx")
    assert combined(TASKS, tasks("   "), tasks(" x "), tasks("   ", "List")) == tasks(" x ", "List")
    assert combined(TASKS, tasks("   "), tasks("   ", "Print"), tasks("   ", "List")) is None
    assert combined(TASKS, tasks("   "), tasks("  x"), tasks("   ", "List")) is None


def test_locks_of_the_first_version_merge_and_two_receipts_of_one_task_do_not():
    first, second = Receipt(patches=["a"]), Receipt(patches=["b"])
    base, ours, theirs = (lock.render(each, 1) for each in ({}, {"task:1": first}, {"task:2": second}))
    assert combined(LOCK, base, ours, theirs) == lock.render({"task:1": first, "task:2": second}, 1)
    assert combined(LOCK, base, ours, lock.render({"task:1": second})) is None


@pytest.mark.slow
@pytest.mark.parametrize("where", ["in a clone", "on the host"])
def test_two_people_build_different_tasks(planned, where):
    if where == "on the host":
        planned.replace(TASKS, "\n- [ ] 1.2", "\n\n- [ ] 1.2")
        planned.plan()
    planned.approve()
    colleague = planned.clone()
    planned.flow("build", "task:1.1")
    colleague.flow("build", "task:1.2")
    merger = planned.clone("host") if where == "on the host" else planned
    merger.git("fetch", "-q", str(colleague.root), "main:theirs")

    assert conflicts(merger, "theirs") == []
    assert merger.read(TASKS).count("[x]") == 2
    merger.calls()
    merger.flow("build", "closing")
    assert merger.calls() == ["review", "verification"]
