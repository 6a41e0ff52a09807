"""Each line that people write ends up in the main spec, goes by name, is reported, or stops the archive."""

import re
from itertools import count
from random import Random

from dodo_flow.base.errors import errors_in
from dodo_flow.base.tree import Checkout, Overlay
from dodo_flow.documents.openspec.change_rules import review_deltas
from dodo_flow.documents.openspec.spec_rules import check_spec
from tests.support.specs import MAIN, spec

CHANGE = "openspec/changes/edit"
DELTA = f"{CHANGE}/specs/seeds/spec.md"

# Each `@` becomes a word that is found nowhere else, by which its line is traced.
NOTES = ["> @", "---\n\n@ @", "@.", "<!--\n### Requirement: @\n-->", "### @\n\n#### Scenario: @\n- @", "[@]: @"]
DETAILS = ["- **AND** @", "\n```\n## @\n\n\n### Requirement: @\n```", "\n| @ |\n|---|", "```@``` @"]
SLIPS = ["```text\n@", "### @\nIt SHALL @.", "### Requirement：@\nIt SHALL @.", "## @\n@", "> @", "#### Scenario: @"]


class Writer:
    def __init__(self, seed):
        self.random = Random(seed)
        self._numbers = count()

    def fill(self, template):
        return re.sub("@", lambda _: f"w{next(self._numbers)}w", template)

    def perhaps(self, templates, chance, before="\n\n"):
        return before + self.fill(self.random.choice(templates)) if self.random.random() < chance else ""

    def block(self, name):
        text = self.fill(f"### Requirement: {name}\nIt SHALL @.\n\n#### Scenario: Of {name}\n- **WHEN** @")
        return text + self.perhaps(DETAILS, 0.3, "\n")

    def saved(self, text):
        text = text.replace("\n", self.random.choice(["\n", "\r\n"]))
        return text.encode(self.random.choice(["utf-8", "utf-8-sig"]))


def traces(text):
    return set(re.findall(r"w\d+w", text))


def attempt(seed, empty_tree):
    """Whether the archive would go ahead; if it would, that nothing is lost."""
    writer = Writer(seed)
    blocks = {name: writer.block(name) for name in "ABCDE"}
    main = spec(*(text + writer.perhaps(NOTES, 0.4) for text in blocks.values()))
    modified, removed, renamed = writer.random.sample(sorted(blocks), 3)
    sections = {
        "ADDED": writer.block("F") + writer.perhaps(SLIPS, 0.3) + f"\n\n{writer.block('G')}",
        "MODIFIED": writer.block(modified) + writer.perhaps(SLIPS, 0.3),
        "REMOVED": f"### Requirement: {removed}",
        "RENAMED": f"FROM: ### Requirement: {renamed}\nTO: ### Requirement: H",
    }
    chosen = writer.random.sample(sorted(sections), writer.random.randint(1, 4))
    delta = "\n\n".join(
        f"## {kind} Requirements{writer.perhaps(SLIPS, 0.1 * (kind[0] != 'R'))}\n\n{sections[kind]}" for kind in chosen
    )

    review = review_deltas(Overlay(empty_tree, {MAIN: writer.saved(main), DELTA: writer.saved(delta)}), CHANGE)
    if errors_in(review.faults) or review.obstacles:
        return False

    result = review.trials[0].after().decode("utf-8-sig").replace("\r\n", "\n")
    named = blocks[modified] * ("MODIFIED" in chosen) + blocks[removed] * ("REMOVED" in chosen)
    left_out = " ".join(each.message for each in review.remarks if "left out" in each.message)
    assert traces(main) - traces(result) == traces(named), seed
    assert traces(delta) - traces(result) == traces(left_out), seed
    assert all(result.count(word) == 1 for word in traces(result)), seed
    assert not errors_in(check_spec(MAIN, result)), seed
    return True


def test_every_line_is_kept_or_accounted_for(tmp_path):
    outcomes = [attempt(seed, Checkout(tmp_path)) for seed in range(1000)]

    assert 500 < sum(outcomes) < 950
