import subprocess

import pytest

from dodo_flow.store import lock
from tests.support.fleet import eventually
from tests.support.living import EMPTY, LOCK, SHIPPING, SPEC, TESTS, TOTAL, block, prove, statuses
from tests.support.project import FLOW


def checked(project, *options, exit=0):
    return {item["id"]: item["status"] for item in project.json("check", "proof", *options, exit=exit)["items"]}


def test_broken_code_is_caught_with_its_commit_and_is_forgotten_once_mended(shop):
    assert "2 proven, 0 stale, 0 invalid, 1 without proof" in shop.flow("check", "proof").output
    shop.replace("shop/total.py", "sum(", "max(")
    shop.commit("Take the dearest")
    assert "0 invalid" in shop.flow("status").output
    output = shop.flow("check", "proof", exit=1).output
    assert f"{TOTAL} is invalid" in output
    assert "Take the dearest" in output
    assert SHIPPING not in output
    assert "Main specs: 1 proven, 0 stale, 1 invalid, 1 without proof" in shop.flow("status").output
    assert f"warning: {SPEC}" in shop.flow("check").output
    assert "2 != 3" in shop.flow("why", TOTAL).output
    shop.replace("shop/total.py", "max(", "sum(")
    assert "0 invalid" in shop.flow("status").output


@pytest.mark.slow
def test_a_check_runs_once_for_a_tree(shop, tmp_path):
    log = tmp_path / "runs"
    for target in (TOTAL, SHIPPING):
        prove(shop, target, check=f"echo run >> {log} && python -m unittest tests.test_cart")
    checked(shop)
    assert checked(shop, "--strict", exit=1)[EMPTY] == "missing"
    assert log.read_text() == "run\n"


@pytest.mark.slow
def test_an_interrupted_check_keeps_what_had_passed(shop, tmp_path):
    log, waiting = tmp_path / "runs", tmp_path / "waiting"
    shop.write("flow.yaml", "execution: {jobs: 1}\n")
    prove(shop, TOTAL, check=f"echo run >> {log} && python -m unittest tests.test_cart")
    prove(shop, SHIPPING, check=f"if mkdir {waiting}; then sleep 200; fi; python -m unittest tests.test_cart")
    with subprocess.Popen([FLOW, "check", "proof"], cwd=shop.root) as checking:
        eventually(waiting.exists)
        checking.terminate()

    assert checking.returncode != 0
    assert checked(shop)[SHIPPING] == "fresh"
    assert log.read_text() == "run\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("addition", "reason"),
    [
        ("import unittest\nunittest.TestCase.setUp = lambda self: self.skipTest('')\n", "was skipped"),
        ("import unittest\nunittest.TestLoader.testMethodPrefix = 'test_ship'\n", "was not run"),
    ],
)
def test_a_test_that_is_silenced_from_afar_is_invalid(shop, addition, reason):
    shop.write("tests/__init__.py", addition)
    assert f"test_total {reason}" in shop.flow("check", "proof", exit=1).output


def test_a_test_bent_to_the_code_is_stale_until_a_person_accepts_it(shop):
    assert shop.json("status")["specs"]["proven"] == 2
    shop.replace(TESTS, "FEE = 5", "FEE = 6")
    assert "does not hold" in shop.flow("accept", SHIPPING, exit=1).output
    shop.replace("shop/shipping.py", "5", "6")
    shop.git("add", "-A")
    assert f"{SHIPPING} is stale" in shop.flow("check", "--staged").output
    assert checked(shop, exit=1)[SHIPPING] == "stale"
    targets = shop.json("status", "-c", "project")["changes"][0]["targets"]
    assert (SHIPPING, "stale") in [(each["id"], each["status"]) for each in targets]
    assert "Only a person" in shop.flow("accept", SHIPPING, env={"FLOW_ROLE": "builder"}, exit=2).output
    shop.flow("accept", SHIPPING)
    assert "accepted, by Test" in shop.flow("why", SHIPPING).output
    assert statuses(shop)["Shipping"] == "fresh"


@pytest.mark.slow
def test_since_annotates_only_what_was_touched(shop):
    assert "No requirement was touched" in shop.flow("check", "proof", "--since", "HEAD").output
    shop.replace("shop/total.py", "sum(prices)", "sum(list(prices))")
    shop.commit("Copy")
    output = shop.flow("check", "proof", "--since", "HEAD~", "--format", "github").output
    assert f"::notice file={SPEC},line=7,title=flow::{TOTAL}" in output
    assert SHIPPING not in output
    shop.replace(SPEC, "ship for 5", "ship for 6")
    assert checked(shop, "--since", "HEAD", exit=1) == {SHIPPING: "stale"}


def test_why_shows_an_edited_text_and_what_a_file_serves(shop):
    shop.replace(SPEC, "ship for 5", "ship for 6")
    assert "-The cart SHALL ship for 5." in shop.flow("why", SHIPPING.lower()).output
    assert shop.flow("why", "shop/total.py").output.split()[-2:] == ["fresh", TOTAL]
    assert "No proof" in shop.flow("why", "README.md").output
    assert TOTAL in shop.flow("why", "spec:cart/Totl", exit=2).output


def test_a_change_that_openspec_archived_leaves_no_proof_and_fails_nobody(shop):
    delta = f"## MODIFIED Requirements\n\n{block('Shipping', 'ship for 6')}"
    shop.write("openspec/changes/archive/2999-01-01-dearer/specs/cart/spec.md", delta)
    shop.replace(SPEC, "ship for 5", "ship for 6")
    assert "0 errors, 0 warnings" in shop.flow("check").output
    assert statuses(shop)["Shipping"] == "missing"


@pytest.mark.parametrize("damage", ["cut short", "markers"])
def test_a_damaged_lock_is_refused_and_repaired(shop, damage):
    sound = shop.read(LOCK)
    line = next(each for each in sound.splitlines() if each.startswith('"Total"'))
    other = line.replace('test_total": "', 'test_total": "0').replace('"at": "2', '"at": "3')
    both = sound.replace(line, f"<<<<<<< HEAD\n{line}\n=======\n{other}\n>>>>>>> other")
    shop.write(LOCK, both if damage == "markers" else sound[: len(sound) // 3])
    for command in (["status"], ["check"], ["check", "proof"]):
        output = shop.flow(*command, exit=1).output
        assert f"{LOCK}:" in output
        assert "flow repair" in output
    assert "kept 2 proofs" in shop.flow("repair").output
    assert shop.read(LOCK) == sound


@pytest.mark.parametrize(("allowed", "status"), [("test_total", "fresh"), ("test_shipping", "stale")])
def test_archiving_renews_only_the_tests_that_the_change_was_allowed_to_alter(shop, allowed, status):
    receipt = lock.Receipt(evidence=lock.Evidence(altered=[f"{TESTS}::TestCart::{allowed}"]))
    shop.write("openspec/changes/tax/specs/tax/spec.md", f"## ADDED Requirements\n\n{block('Tax', 'add tax')}")
    shop.write("openspec/changes/tax/flow.lock", lock.render({"task:1.1": receipt}))
    shop.replace(TESTS, "total(prices()), 3", "3, total(prices())")
    shop.flow("archive", "tax", "--yes", "--force")
    assert statuses(shop) == {"Total": status, "Shipping": "fresh", "Empty": "missing", "Tax": "missing"}


@pytest.mark.slow
def test_the_checks_of_a_moved_test_run_where_it_is(shop):
    prove(shop, TOTAL, check=f"python -m unittest {TESTS}")
    shop.git("mv", TESTS, "tests/test_basket.py")
    assert checked(shop) == {TOTAL: "fresh", SHIPPING: "fresh", EMPTY: "missing"}
