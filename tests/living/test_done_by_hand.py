"""A task that a person did leaves a proof that is guarded like any other."""

import pytest

from dodo_flow.store import lock
from tests.support.living import read, statuses
from tests.support.sflow import CONTRACT, LOCK, SPEC, TASKS

pytestmark = pytest.mark.slow

TESTS = "tests/test_calc.py"
OLD = "import subprocess\n\n\ndef test_older():\n    assert subprocess.getoutput('echo 0') == '0'\n"


def write_by_hand(project, name, value):
    project.write(f"calc/{name}.sh", f"echo {value}\n")
    test = f"\n\ndef test_{name}():\n    assert subprocess.getoutput('sh calc/{name}.sh') == '{value}'\n"
    project.write(TESTS, project.read(TESTS) + test)


@pytest.fixture
def by_hand(planned):
    """Both tasks are done, one accepted and one committed and ticked. Their tests share a file with an older one."""
    planned.write(TESTS, OLD)
    planned.commit("Add an older test")
    for name in ("one", "two"):
        planned.replace(CONTRACT, f"sh tests/{name}.sh", f"pytest -q {TESTS}")
        planned.write(CONTRACT, planned.read(CONTRACT).replace(f"tests/{name}.sh", TESTS))
    planned.approve()
    write_by_hand(planned, "one", 1)
    planned.flow("accept", "task:1.1")
    write_by_hand(planned, "two", 2)
    planned.replace(TASKS, "[ ] 1.2", "[x] 1.2")
    planned.commit("Do both")
    return planned.finish()


def archive(project, *options):
    project.flow("archive", "demo", "--yes", *options)
    project.commit("Archive")


def test_each_requirement_keeps_its_own_test_and_code(by_hand):
    archive(by_hand)
    for name, proof in read(by_hand).proofs("calc").items():
        assert proof.how == "checks, done by hand"
        assert (list(proof.tests), proof.files) == ([f"{TESTS}::test_{name}"], [f"calc/{name}.sh"])

    by_hand.replace(TESTS, "echo 0", "echo  0")
    by_hand.replace("calc/one.sh", "1", "7")
    by_hand.replace(TESTS, "== '1'", "== '7'")

    assert "spec:calc/one is stale" in by_hand.flow("check", "proof", exit=1).output
    assert statuses(by_hand) == {"one": "stale", "two": "fresh"}


def test_a_revision_by_hand_is_archived_with_the_test_that_was_vouched_for(by_hand):
    by_hand.replace(SPEC, "return 2", "return 20")
    by_hand.plan().approve()
    by_hand.replace("calc/two.sh", "2", "20")
    by_hand.replace(TESTS, "== '2'", "== '20'")
    by_hand.replace(TESTS, "test_two", "test_twenty")
    by_hand.flow("accept", "task:1.2")
    by_hand.commit("Revise")
    archive(by_hand.finish())
    assert statuses(by_hand) == {"one": "fresh", "two": "fresh"}
    assert list(read(by_hand).proofs("calc")["two"].tests) == [f"{TESTS}::test_twenty"]


def test_an_edit_after_the_review_is_noticed(by_hand):
    by_hand.write("calc/one.sh", "printf '1\\n'\n")
    assert "review" in " ".join(by_hand.status()["notes"])


def test_with_only_an_exit_status_the_whole_test_file_is_guarded(approved):
    for value, name in enumerate(("one", "two"), 1):
        approved.write(f"calc/{name}.sh", f"echo {value}\n")
        approved.write(f"tests/{name}.sh", f'test "$(sh calc/{name}.sh)" = {value}\n')
        approved.flow("accept", f"task:1.{value}")
    approved.commit("Do both")
    archive(approved.finish())
    approved.write("tests/one.sh", "true\n")
    assert statuses(approved) == {"one": "stale", "two": "fresh"}


def test_a_receipt_that_names_no_test_proves_no_requirement(by_hand):
    receipts = dict(lock.parse(LOCK, by_hand.read(LOCK).encode()))
    receipts["task:1.1"] = lock.Receipt(receipts["task:1.1"].inputs, proof="checks, done by hand")
    by_hand.write(LOCK, lock.render(receipts).decode())
    archive(by_hand, "--force")
    assert statuses(by_hand) == {"one": "missing", "two": "fresh"}
