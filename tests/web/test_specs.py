"""A person reads the main specs in the browser."""

from tests.support.living import LOCK, TESTS, open_shop
from tests.web.browsing import expect


def test_each_requirement_shows_its_proof_and_goes_stale_with_its_test(repository, visit):
    page = visit(shop := open_shop(repository))
    page.get_by_role("link", name="Specs", exact=True).press("Enter")
    expect(page.get_by_role("heading", name="cart 2 of 3 proven")).to_be_visible()
    shipping = page.get_by_role("row", name="Shipping")
    for shown in ("fresh", f"{TESTS}::TestCart::test_shipping", "shop/shipping.py"):
        expect(shipping).to_contain_text(shown)
    expect(page.get_by_role("row", name="Empty")).to_contain_text("it has no proof yet")

    shop.replace(TESTS, "FEE = 5", "FEE = 6")
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(shipping).to_contain_text("FEE was altered")

    shop.write(LOCK, "<<<<<<< ours\n")
    page.reload()
    expect(page.get_by_text("the lock holds merge markers")).to_be_visible()
