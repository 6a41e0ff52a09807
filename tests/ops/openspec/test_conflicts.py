import pytest

from dodo_flow.base.layout import change_ids
from dodo_flow.base.tree import Checkout
from dodo_flow.graph.conflicts import clashes, obstacles
from tests.support.specs import MAIN, delta, limit, removal, rename, requirement, scenario, spec, write_change

REMOVE = delta(removed=removal("Limit"))
RENAME = delta(renamed=rename("Limit", "Quota"))
RAISE = delta(modified=limit(5))
ADD = delta(added=requirement("Quota"))

CLASHING = {
    "one line, two values": (RAISE, delta(modified=limit(9))),
    "edit and removal": (RAISE, REMOVE),
    "edit and rename": (RAISE, RENAME),
    "rename and removal": (RENAME, REMOVE),
    "two new names": (RENAME, delta(renamed=rename("Limit", "Cap"))),
    "one new name for two": (RENAME, delta(renamed=rename("Returns", "Quota"))),
    "rename onto an addition": (RENAME, ADD),
    "two additions": (ADD, delta(added=requirement("Quota", "It SHALL be fair."))),
    "additions that differ in case": (ADD, delta(added=requirement("quota"))),
}
COMPATIBLE = {
    "different parts": (RAISE, delta(modified=limit(told="by phone"))),
    "two new scenarios": tuple(delta(modified=limit(3, "by post", scenario(name))) for name in "AB"),
    "the same edit": (RAISE, RAISE),
    "the same removal": (REMOVE, REMOVE),
    "the same rename": (RENAME, RENAME),
    "the same addition": (ADD, ADD),
}


def found(folder, first, second, capability="seeds"):
    folder.write(MAIN, spec(limit(), requirement("Returns")))
    write_change(folder, "one", first)
    write_change(folder, "two", second, capability)
    tree = Checkout(folder.root)
    found = {name: clashes(tree).get(name, []) + obstacles(tree, name) for name in change_ids(tree)}
    return {name: findings for name, findings in found.items() if findings}


@pytest.mark.parametrize("deltas", CLASHING.values(), ids=CLASHING)
def test_each_side_of_a_clash_names_the_other(folder, deltas):
    by_change = found(folder, *deltas)

    assert "conflicts with 'two'" in by_change["one"][0].message
    assert "conflicts with 'one'" in by_change["two"][0].message


@pytest.mark.parametrize("deltas", COMPATIBLE.values(), ids=COMPATIBLE)
def test_claims_that_combine_are_no_conflict(folder, deltas):
    assert found(folder, *deltas) == {}


def test_one_name_in_two_capabilities_is_no_conflict(folder):
    assert found(folder, *CLASHING["two additions"], capability="tools") == {}


def test_validate_tells_of_a_conflict_without_failing(folder):
    found(folder, RAISE, REMOVE)

    assert "this modifies it, and that removes it" in folder.flow("validate", "one", "--strict").stdout
