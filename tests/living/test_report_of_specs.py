"""The report shows each main requirement with its status and its proof."""

from markdown_it import MarkdownIt

from tests.support.living import LOCK, SPEC, TESTS


def both_forms(shop):
    shop.flow("export", "report")
    markdown = MarkdownIt().enable("table").render(shop.flow("export", "report", "-o", "-").stdout)
    return shop.read("flow-report.html"), markdown


def test_each_requirement_has_its_status_tests_code_and_change(shop):
    shop.replace(LOCK, '"files": ["shop/total.py"]', '"files": ["shop/total.py"], "changes": ["2030-01-01-sums"]')
    shop.replace(TESTS, "FEE = 5", "FEE = 6")
    shop.replace(SPEC, "Requirement: Empty", "Requirement: <script>x</script> | \x1b[31m")
    for page in both_forms(shop):
        total, shipping, empty = page.split("<tr>")[-3:]
        assert all(each in total for each in ("fresh", "TestCart::test_total", "shop/total.py", "2030-01-01-sums"))
        assert all(each in shipping for each in ("stale", "FEE was altered"))
        assert all(each in empty for each in ("missing", "&lt;script&gt;x&lt;/script&gt; | \\x1b[31m"))
        assert "1 of 3 requirements are proven" in page
        assert "<details open>" in page


def test_a_damaged_lock_is_named_and_the_rest_is_reported(shop):
    shop.write("openspec/specs/till/spec.md", shop.read(SPEC))
    shop.write(LOCK, "<<<<<<< ours\n")
    for page in both_forms(shop):
        assert all(each in page for each in ("unreadable", LOCK, "flow repair", "till: 0 of 3 proven"))
