"""New work is held to the proven main requirements, though the project has no `checks` of its own."""

import textwrap

import pytest

from dodo_flow.engine.proof.held import briefing
from dodo_flow.graph.change import Change
from dodo_flow.graph.fingerprints import Source
from dodo_flow.graph.project import Project
from tests.support.living import SHIPPING, SPEC, TESTS, TOTAL, block, open_shop, prove, statuses

slow = pytest.mark.slow
CHECK = "python -m unittest tests/test_new.py"
CHANGE = "openspec/changes/dearer"
NEW_TEST = """
import unittest
from shop import shipping

class TestNew(unittest.TestCase):
    def test_express(self):
        self.assertEqual(shipping.express(), 9)
"""
KEEPS = (
    f"write('tests/test_new.py', {NEW_TEST!r})\n"
    "write('shop/shipping.py', 'def shipping():\\n    return 5\\n\\ndef express():\\n    return 9\\n')\n"
)
BREAKS = KEEPS.replace("return 5", "return 6")


def edits_tests(old, new):
    return f"write({TESTS!r}, open({TESTS!r}).read().replace({old!r}, {new!r}))\n"


@pytest.fixture
def shop(scenario):
    scenario.git("init", "-q", "-b", "main")
    scenario.configure(limits={"attempts": 1})
    open_shop(scenario)
    for target in (TOTAL, SHIPPING):  # unittest's tracebacks would be taken for flow's own.
        prove(scenario, target, check="python -m unittest tests.test_cart 2>/dev/null")
    scenario.commit("Quieten the checks")
    return scenario


def coder_does(shop, code):
    shop.script(
        f"if target in ('fix', 'task:1') and 'review' not in role:\n{textwrap.indent(code, '    ')}    done = True\n"
    )


def fix(shop, code, exit=0):
    coder_does(shop, code)
    return shop.flow("fix", "Ship express for 9", "--check", CHECK, exit=exit).output


def test_a_fix_is_told_of_a_requirement_and_cannot_break_it(shop):
    assert f"it breaks {SHIPPING}:" in fix(shop, BREAKS, exit=1)
    assert f"{SHIPPING} (shop/shipping.py, {TESTS}): The cart SHALL ship for 5." in shop.last_prompt("fix")
    assert "cart/Empty" not in shop.last_prompt("fix")
    assert "return 5" in shop.read("shop/shipping.py")


SLOPPY = {
    "a new expectation": edits_tests("FEE = 5", "FEE = 6"),
    "a skip": edits_tests("    def test_shipping", "    @unittest.skip('later')\n    def test_shipping"),
    "an emptied test": edits_tests("self.assertEqual(shipping(), FEE)", "pass"),
    "a hidden test": edits_tests("def test_shipping", "def old_shipping"),
}


@slow
@pytest.mark.parametrize("slip", SLOPPY)
def test_a_fix_that_bends_the_requirements_test_waits_for_a_person(shop, slip):
    assert f"test_shipping (of {SHIPPING})" in fix(shop, BREAKS + SLOPPY[slip], exit=3)
    assert "return 5" in shop.read("shop/shipping.py")


@slow
def test_a_requirement_that_fails_on_head_blocks_nothing(shop):
    shop.replace("shop/total.py", "sum(prices)", "0")
    shop.commit("Break the total")
    assert "failed on HEAD already" in fix(shop, KEEPS)
    assert statuses(shop)["Shipping"] == "fresh"


def restore_the_total(shop, code, exit=0):
    shop.replace("shop/total.py", "sum(prices)", "0")
    shop.commit("Break the total")
    coder_does(shop, code)
    return shop.flow("fix", f"Make {TOTAL} hold again", exit=exit).output


@slow
def test_a_fix_that_names_a_failing_requirement_is_proven_by_its_tests(shop):
    shown = restore_the_total(shop, "write('shop/total.py', 'def total(prices):\\n    return sum(prices)\\n')\n")
    assert f"red, then green, by {TESTS}::TestCart::test_total" in shown
    assert (shop.calls(), shop.git("status", "--porcelain")) == (["fix"], "")


@slow
def test_nobody_is_paid_to_mend_a_break_that_is_not_committed(shop):
    coder_does(shop, "write('shop/total.py', 'def total(prices):\\n    return sum(prices)\\n')\n")
    shop.replace("shop/total.py", "sum(prices)", "0")
    shop.flow("check", "proof", exit=1)
    assert "uncommitted edits" in shop.flow("fix", f"Make {TOTAL} hold again", exit=1).output
    assert shop.calls() == []
    shop.commit("Break the total")
    shop.flow("fix")
    assert shop.calls() == ["fix"]


@slow
@pytest.mark.parametrize(
    ("slip", "exit", "reason"),
    [
        (KEEPS, 1, "still does not hold"),
        (edits_tests("    def test_total", "    @unittest.skip('')\n    def test_total"), 1, "still does not hold"),
        (edits_tests("()), 3)", "()), 0)"), 3, f"(of {TOTAL})"),
    ],
    ids=["other work", "a skip", "a new expectation"],
)
def test_a_sloppy_fix_of_a_failing_requirement_does_not_land(shop, slip, exit, reason):
    assert reason in restore_the_total(shop, slip, exit)
    assert shop.subjects()[-1] == "Break the total"


def plan(shop, delta):
    task = {"id": "1", "text": "Ship express", "writes": ["shop/shipping.py", "tests"], "tests": ["tests"]}
    code = {"type": "tasks", "role": "build-executor", "mode": "inline", "tasks": [task | {"checks": [CHECK]}]}
    shop.configure(limits={"attempts": 1}, execution={}, workflows={"small": {"targets": {"code": code}}})
    shop.flow("new", "dearer", "Ship express", "--workflow", "small")
    shop.write(f"{CHANGE}/specs/cart/spec.md", delta)
    shop.commit("Plan")


DELTAS = {
    "modified": "## MODIFIED Requirements\n" + block("Shipping", "ship for 6"),
    "removed": "## REMOVED Requirements\n### Requirement: Shipping\n**Reason**: It is dearer now.\n",
    "renamed": "## RENAMED Requirements\n- FROM: `### Requirement: Shipping`\n- TO: `### Requirement: Post`\n",
}


@slow
@pytest.mark.parametrize("operation", DELTAS)
def test_a_change_may_alter_the_requirement_that_its_delta_replaces(shop, operation):
    plan(shop, DELTAS[operation])
    coder_does(shop, BREAKS + SLOPPY["a new expectation"])
    assert "red, then green" in shop.flow("build", "task:1").output
    assert shop.calls() == ["task:1", "task:1/review"]


@slow
def test_a_change_may_not_alter_the_neighbour_of_the_requirement_that_it_replaces(shop):
    plan(shop, "## MODIFIED Requirements\n" + block("Total", "sum all its prices"))
    coder_does(shop, BREAKS + SLOPPY["a new expectation"])
    assert f"(of {SHIPPING})" in shop.flow("build", "task:1", exit=3).output
    assert SHIPPING in shop.last_prompt("task:1")
    assert TOTAL not in shop.last_prompt("task:1")


def told(shop, writes, asked=""):
    shop.write(f"{CHANGE}/proposal.md", "")
    return briefing(Change(Project.at(shop.root), "dearer"), writes, [Source(asked.encode())]).splitlines()


def test_a_builder_hears_of_its_own_files_and_a_planner_of_all(shop):
    assert [line.split()[0] for line in told(shop, ["shop/total.py"])] == [TOTAL]
    assert [line.split()[0] for line in told(shop, [f"{CHANGE}/design.md"])] == [TOTAL, SHIPPING]
    assert told(shop, ["docs"]) == told(shop, []) == []


def test_of_many_requirements_those_nearest_to_the_request_are_told(shop):
    names = [f"Rule{number}" for number in range(32)]
    shop.write(SPEC, shop.read(SPEC) + "".join(block(name, f"obey {name}") for name in names))
    for name in names:
        prove(shop, f"spec:cart/{name}", test=f"{TESTS}::TestCart::test_total")
    lines = told(shop, ["**"], "mend rule31")
    assert (len(lines), lines[-1]) == (31, "And 4 more.")
    assert any("Rule31" in line for line in lines)
