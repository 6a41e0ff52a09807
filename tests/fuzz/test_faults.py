"""Inputs on which the fuzzer once found a fault, other than those that stand among a reader's own tests."""

import pytest

from tests.fuzz import properties, readers  # noqa: F401
from tests.fuzz.registry import READERS


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("settings", "checks: [{run: a, stdout_matches: 'a{9999999999}'}]\n"),
        (
            "widening_a_contract_adds_only_the_path",
            "```yaml\ntasks:\n- id: a\n  writes: >-\n    a\n  checks: [b]\n```\n",
        ),
        ("an_import_keeps_a_plans_text", "## Phase 1\n- [ ] T001 a\n\n\x0c quokka\n"),
        (
            "widening_a_plan_adds_only_the_path",
            "### Task 1: a\nFiles: a\nFiles: b\nVerification: `<automated>a</automated>`",
        ),
        ("an_import_keeps_any_value", "a\r\x0b\0b"),
    ],
)
def test_it_is_mended(name, text):
    READERS[name][0](text)
