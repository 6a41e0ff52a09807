"""Locks store these hashes. If one changes, with flow or with a library, every user's receipts go stale."""

import pytest

from dodo_flow.graph.fingerprints import Source, stamp

PINNED = {
    "# Title\n\nSome *emphasis*, `code` and a [link](a.md).\nA second line.\n": (
        "2a3ac5b83d9707afce1b4eae7c8a33cf 58a474df31b80cc556c020bb003fc5d2"
    ),
    "## 1. Work\n\n- [x] 1.1 First\n  - a note\n- [ ] 1.2 Second\n": (
        "f6c7b2c5309b5c564d50ba877c998341 1f812afcf492ea59a510824e5193b130"
    ),
    "| a | b |\n|---|:-:|\n| 1 | 2 |\n": ("682ed74c925a447548418c39e2bab3e0 c74974585a2933e288c59d1e110af78c"),
    "---\nstatus: passed\n---\n\n```yaml\ntasks: [{id: '1.10'}]  # why\n```\n": (
        "1d59963a2f4372a389f6aa130b05f61f e6d7f9b7503a1a35cb06fa2bbe316dcb"
    ),
    "```ts\nconst a = {b: 'c', d: 0.50};\n```\n\n> 中文 文本 <b>x</b>\n": (
        "8f51f6d8ab97f971c38993aec47252a2 d4740f77d34bf9a69d65d43cd57e187f"
    ),
}


@pytest.mark.parametrize(("text", "expected"), PINNED.items(), ids=range(len(PINNED)))
def test_a_stamp_is_what_lock_version_1_holds(text, expected):
    assert stamp(Source(text.encode(), checklist=True)) == expected


@pytest.mark.parametrize(("text", "expected"), PINNED.items(), ids=range(len(PINNED)))
def test_outside_a_checklist_only_a_tick_makes_the_stamp_another(text, expected):
    assert (stamp(Source(text.encode())) == expected) == ("[x]" not in text)
