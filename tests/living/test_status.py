import pytest

from dodo_flow.base.errors import UnreadableError
from tests.support.living import EMPTY, LOCK, SHIPPING, SPEC, TESTS, TOTAL, block, prove, read, statuses

PROVEN = {"Total": "fresh", "Shipping": "fresh", "Empty": "missing"}
ASSERTION = "self.assertEqual(total(prices()), 3)"


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("shop/total.py", "sum(prices)", "0"),
        (TESTS, ASSERTION, "self.assertEqual(  # Why.\n total( prices() ),\n3,\n)"),
        (TESTS, ASSERTION, f"{ASSERTION}\n        self.assertEqual(total([]), 0)"),
        (TESTS, "    def test_total", "    def test_new(self):\n        assert total([1])\n\n    def test_total"),
        (TESTS, "from shop.total import", "from shop.sums import"),
        (TESTS, "\n", "\r\n"),
        (TESTS, "FEE = 5", "FEE = 5\nclass Others(unittest.TestCase):\n    def setUp(self): self.total = 1"),
        (TESTS, "(), FEE)", "(), FEE)\n        assert shipping() < MOST\nMOST = 9"),
        ("tests/helpers.py", "return 0", "return 1"),
        (SPEC, "SHALL sum its prices", "SHALL sum\nits prices"),
    ],
)
def test_an_edit_that_leaves_text_and_tests_standing_asks_nothing(shop, path, old, new):
    shop.replace(path, old, new)
    assert statuses(shop) == PROVEN


@pytest.mark.parametrize(
    ("path", "old", "new", "name"),
    [
        (TESTS, "()), 3)", "()), 4)", "Total"),
        (TESTS, ASSERTION, f"return\n        {ASSERTION}", "Total"),
        (TESTS, "    def test_total", "    @unittest.skip('later')\n    def test_total", "Total"),
        (TESTS, "def test_total", "def no_total", "Total"),
        (TESTS, "FEE = 5", "FEE = 6", "Shipping"),
        (TESTS, "FEE = 5", "FEE = 5\nFEE += 1", "Shipping"),
        (TESTS, "FEE = 5", "FEE = 5\ndef total(prices): return 3", "Total"),
        (TESTS, "from shop.total import", "from tests.fakes import", "Total"),
        ("tests/helpers.py", "[1, 2]", "[3]", "Total"),
        (SPEC, "ship for 5", "ship for 6", "Shipping"),
    ],
)
def test_an_edit_to_text_or_tests_makes_that_requirement_alone_stale(shop, path, old, new, name):
    shop.replace(path, old, new)
    assert statuses(shop) == PROVEN | {name: "stale"}


def test_a_script_test_may_grow_and_what_it_names_may_not_change(shop):
    path = "tests/cart.test.js"
    shop.write(
        path, "const none = 0;\ndescribe('cart', () => {\n  it('is empty', () => { equal(size(), none); });\n});"
    )
    prove(shop, EMPTY, test=f"{path}::cart > is empty")
    shop.replace(path, "none); }", "none)\n ok(isEmpty()) }")
    assert statuses(shop)["Empty"] == "fresh"
    shop.replace(path, "none = 0", "none = 1")
    assert read(shop).named(EMPTY).reasons == [f"{path}::none was altered"]


def test_a_table_may_gain_rows_and_may_lose_none(shop):
    path = "tests/test_table.py"
    shop.write(
        path, "@pytest.mark.parametrize(('a', 'b'), ((1, 1), (2, 2)))\ndef test_it(a, b):\n    assert f(a) == b\n"
    )
    prove(shop, EMPTY, test=f"{path}::test_it")
    shop.replace(path, "('a', 'b'), ((1, 1), (2, 2))", "'a, b', [(0, 0), (1, 1), (3, 3), (2, 2)]")
    assert statuses(shop)["Empty"] == "fresh"
    shop.replace(path, "(1, 1), ", "")
    assert statuses(shop)["Empty"] == "stale"


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ("    def test_total", "    def test_new(self):\n        assert total([1])\n\n    def test_total", "fresh"),
        (ASSERTION, f"{ASSERTION}\n        assert total([1])", "fresh"),
        ("class TestCart", "@unittest.skip('')\nclass TestCart", "stale"),
        ("FEE = 5", "FEE = 5\ndef total(prices): return 3", "stale"),
    ],
)
def test_a_test_that_no_runner_named_stands_for_its_whole_file(shop, old, new, status):
    prove(shop, EMPTY, test=TESTS)
    shop.replace(TESTS, old, new)
    assert statuses(shop)["Empty"] == status


def test_the_proven_text_is_found_in_git(shop):
    shop.replace(SPEC, "ship for 5", "ship for 6")
    shop.commit("Ask for more")
    specs = read(shop)
    assert specs.proven_text(specs.named(SHIPPING)) == block("Shipping", "ship for 5").rstrip()


def test_a_rename_by_hand_keeps_the_proof(shop):
    shop.replace(SPEC, "Requirement: Total", "Requirement: Sum")
    assert statuses(shop)["Sum"] == "fresh"


@pytest.mark.parametrize("committed", [False, True])
def test_moved_files_are_followed(shop, committed):
    shop.git("mv", "shop/total.py", "shop/sums.py")
    shop.git("mv", TESTS, "tests/test_basket.py")
    if committed:
        shop.commit("Move")
    specs = read(shop)
    assert statuses(shop) == PROVEN
    assert [each.target for each in specs.served_by(["shop/sums.py"])] == [TOTAL]
    assert [check.run for check in specs.named(TOTAL).proof.checks] == ["python -m unittest tests.test_basket"]


def test_a_test_is_followed_to_another_file(shop):
    shop.write("tests/test_fees.py", shop.read(TESTS).replace("test_total", "other"))
    shop.write(TESTS, shop.read(TESTS).partition("    def test_shipping")[0].replace("FEE = 5", ""))
    assert statuses(shop) == PROVEN
    assert "python -m unittest tests.test_fees" in [check.run for check in read(shop).named(SHIPPING).proof.checks]


def test_branches_that_prove_different_requirements_merge(shop):
    shop.git("rm", "-qr", LOCK, "openspec/specs/.gitattributes")
    shop.commit("Forget")
    for branch, target in (("one", TOTAL), ("two", SHIPPING)):
        shop.git("checkout", "-qb", branch, "main")
        prove(shop, target)
        shop.commit("Prove")
    shop.git("merge", "one")
    assert statuses(shop) == PROVEN


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"Total"', '<<<<<<< HEAD\n"Total"', "merge markers"),
        ("version: 1", "", "cut short"),
        ("version: 1", "version: 2", "newer flow"),
        ('"how"', '"who"', "corrupt"),
        ("shop/total.py", "../total.py", "outside the project"),
    ],
)
def test_a_damaged_lock_is_refused_by_name(shop, old, new, message):
    shop.replace(LOCK, old, new)
    with pytest.raises(UnreadableError, match=message) as refusal:
        statuses(shop)
    assert refusal.value.finding.path == LOCK
