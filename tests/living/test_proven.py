"""What a build remembers of the proven requirements between one call and the next."""

import pytest

from dodo_flow.graph.living.proven import proven_requirements
from dodo_flow.graph.project import Project
from tests.support.living import EMPTY, LOCK, SHIPPING, SPEC, TESTS, TOTAL, prove, read


def proven(shop):
    return {each.requirement.target: each for each in proven_requirements(Project.at(shop.root))}


def test_an_edit_to_code_has_nothing_judged_again(shop):
    before = proven(shop)
    shop.replace("shop/total.py", "sum(", "max(")
    assert list(before) == [TOTAL, SHIPPING]
    assert proven(shop)[TOTAL] is before[TOTAL]


@pytest.mark.parametrize(
    "edit",
    [
        lambda shop: shop.replace(SPEC, "sum its prices", "add its prices up"),
        lambda shop: shop.replace(TESTS, "FEE = 5", "FEE = 6"),
        lambda shop: shop.replace("tests/helpers.py", "[1, 2]", "[3]"),
        lambda shop: shop.git("mv", "shop/total.py", "shop/sums.py"),
        lambda shop: shop.git("rm", "-q", LOCK),
        lambda shop: prove(shop, EMPTY, test=f"{TESTS}::TestCart::test_total"),
    ],
)
def test_what_is_remembered_follows_each_edit(shop, edit):
    def seen():
        return [(each.requirement, each.paths) for each in proven(shop).values()]

    before = seen()
    edit(shop)
    specs = read(shop)
    assert before != seen() == [(each, specs.paths_of(each)) for each in specs.all() if each.proof]


def test_what_only_git_could_tell_is_not_remembered(shop):
    (shop.root / "lib").mkdir()
    (shop.root / "shop/total.py").rename(shop.root / "lib/total.py")
    assert proven(shop)[TOTAL].code_files == ["shop/total.py"]
    shop.git("add", "-A")
    assert proven(shop)[TOTAL].code_files == ["lib/total.py"]
