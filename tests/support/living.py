"""A small shop whose main spec has two proven requirements, and one with no proof."""

from dodo_flow.base.commands import Check
from dodo_flow.engine.landing.checkout import rewrite_files
from dodo_flow.graph.living.recording import in_locks, proof_for
from dodo_flow.graph.living.specs import LivingSpecs
from dodo_flow.graph.project import Project

SPEC = "openspec/specs/cart/spec.md"
LOCK = "openspec/specs/cart/flow.lock"
TESTS = "tests/test_cart.py"
TOTAL, SHIPPING, EMPTY = "spec:cart/Total", "spec:cart/Shipping", "spec:cart/Empty"


def block(name, statement):
    scenario = f"#### Scenario: {name}\n- **WHEN** it is asked\n- **THEN** it answers\n"
    return f"### Requirement: {name}\nThe cart SHALL {statement}.\n\n{scenario}\n"


def open_shop(project):
    blocks = block("Total", "sum its prices") + block("Shipping", "ship for 5") + block("Empty", "start empty")
    purpose = "What a cart costs a customer, with its items and their shipping."
    project.write(SPEC, f"# cart\n\n## Purpose\n{purpose}\n\n## Requirements\n{blocks}")
    project.write("shop/total.py", "def total(prices):\n    return sum(prices)\n")
    project.write("shop/shipping.py", "def shipping():\n    return 5\n")
    project.write("tests/__init__.py", "")
    project.write("tests/helpers.py", "def prices():\n    return [1, 2]\n\n\ndef unused():\n    return 0\n")
    project.write(
        TESTS,
        """\
        import unittest

        from shop.shipping import shipping
        from shop.total import total
        from tests.helpers import prices

        FEE = 5


        class TestCart(unittest.TestCase):
            def test_total(self):
                self.assertEqual(total(prices()), 3)

            def test_shipping(self):
                self.assertEqual(shipping(), FEE)
        """,
    )
    prove(project, TOTAL)
    prove(project, SHIPPING)
    project.commit("Open the shop")
    return project


def prove(project, target, *, test=None, check="python -m unittest tests.test_cart"):
    specs = read(project)
    requirement = specs.named(target)
    word = requirement.name.lower()
    proof = proof_for(
        specs.tree,
        requirement.block,
        "red, then green",
        [Check(check)],
        tests=[test or f"{TESTS}::TestCart::test_{word}"],
        files=[f"shop/{word}.py"],
        helpers=["tests/helpers.py"],
    )
    rewrite_files(specs.project, in_locks({(requirement.capability, requirement.name): proof}))


def read(project):
    return LivingSpecs(Project.at(project.root))


def statuses(project):
    return {each.name: each.status for each in read(project).all()}
