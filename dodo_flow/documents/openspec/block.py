"""Inside a requirement's block: what is the requirement, and what only happens to follow it.

A block runs to the next header, so it also holds any footer, aside or other heading on the way. Those are
notes: an operation on the requirement does not name them, and must not take them along.
"""

import re
from collections import Counter
from itertools import filterfalse, pairwise

from dodo_flow.base.lazy_pattern import lazy_pattern
from dodo_flow.documents.markdown.structure import LIST_MARKER, RULE, comment_spans, hidden_in, outline
from dodo_flow.documents.openspec.spec import Requirement, read_block

# Each is compared with every note. Past this many, a note is kept even if it was rewritten.
_REWRITES_SOUGHT = 30

_PARAGRAPH = lazy_pattern(r"\n[ \t]*\n(?= {0,3}\S)")
_RULE = lazy_pattern(rf"{RULE}(?:\n|\Z)")
_ONLY_RULES = lazy_pattern(rf"(?:{RULE}(?:\n|\Z)|[ \t]*\n)*+")
_ASIDE = lazy_pattern(r" {0,3}(?:>|<!--|[*_]*(?:Note|NOTE|注)|\[[^\]\n]+\]:)")
_STEP = lazy_pattern(
    rf"\s*(?:{LIST_MARKER}\s|[*_]*(?:(?i:given|when|then|and|but|or)\b|假[如设定]|当|则|那么|并且|而且))"
)
_DETAIL = lazy_pattern(r" +\S|\||```|~~~|#")
_WORD = lazy_pattern(r"[a-z0-9]+|[^\W_]")
_HIDDEN_HEADING = lazy_pattern(r"\n#{2,3}[ \t]*\S")


def divide(block: Requirement) -> tuple[str, str]:
    """A block's text in two: the requirement itself, and the notes that follow it."""
    foreign = next((each for each in block.headings if each.level < 4), None)
    end = foreign.start - block.start if foreign else len(block.text)
    own = [each for each in block.headings if each.start - block.start < end]
    if own:
        end = _end_of_steps(block.text[:end], own[-1].end - block.start)
    return block.text[:end].rstrip(), block.text[end:].strip("\n")


def notes_lost(old: Requirement, new: Requirement | None) -> list[str]:
    """The notes after `old` that `new`, its replacement, neither repeats nor rewrites."""
    notes = _notes(divide(old)[1])
    if new is None or not notes:
        return notes
    rewritten = _notes(divide(new)[1])[:_REWRITES_SOUGHT]
    flat = " ".join(new.text.split())
    return [
        note
        for note in notes
        if " ".join(_without_rules(note).split()) not in flat
        and not any(_is_rewrite(note, other) for other in rewritten)
    ]


def as_merged(block: Requirement) -> Requirement:
    """A delta's block as it goes into a main spec, with no runs of empty lines and no `left_behind` parts."""
    text = block.text
    for start, end in reversed(left_behind(block)):
        text = text[:start] + text[end:]
    if "\n\n\n" in text:
        is_hidden = hidden_in(text)
        text = re.sub(r"\n{3,}", lambda run: run[0] if is_hidden(run.start()) else "\n\n", text)
    return block if text == block.text else read_block(text.rstrip())


def left_behind(block: Requirement) -> list[tuple[int, int]]:
    """Where a delta's block has empty divider headings, or requirements that were commented out.

    Either would make the main spec invalid, or mean something else, to OpenSpec.
    """
    starts = [(each.start - block.start, each.end - block.start) for each in block.headings if each.level < 4]
    spans = [
        (start, following)
        for (start, end), (following, _) in pairwise([*starts, (len(block.text), 0)])
        if _ONLY_RULES.fullmatch(block.text, end, following)
    ]
    if "<!--" in block.text:
        spans += [span for span in comment_spans(block.text) if _HIDDEN_HEADING.search(block.text, *span)]
    return sorted(spans)


def words(text: str) -> Counter[str]:
    """How often each word is in `text`. In a script that has no spaces, each character is a word."""
    return Counter(_WORD.findall(text.lower()))


def likeness(first: str, second: str) -> float:
    """The share of words that two texts have in common, from 0 to 1."""
    ours, theirs = set(_WORD.findall(first.lower())), set(_WORD.findall(second.lower()))
    return len(ours & theirs) / (len(ours | theirs) or 1)


def lines_in(text: str) -> list[str]:
    """The lines of `text` without blank ones and trailing spaces, which is how two texts are compared."""
    return [trimmed for line in text.split("\n") if (trimmed := line.rstrip())]


def _end_of_steps(text: str, start: int) -> int:
    """Where the last scenario, whose heading ends at `start`, gives way to a note."""
    body = len(text) - len(text[start:].lstrip())
    # Steps written as plain prose cannot be told from a plain note.
    has_steps = _STEP.match(text, body) is not None
    previous = body
    for offset in _paragraph_starts(text, body):
        is_introduced = text[previous:offset].rstrip().endswith((":", "：", ":**"))
        is_plain = has_steps and not _STEP.match(text, offset) and not _DETAIL.match(text, offset)
        if _RULE.match(text, offset) or (not is_introduced and (is_plain or _ASIDE.match(text, offset))):
            return offset
        previous = offset
    return len(text)


def _paragraph_starts(text: str, start: int = 0) -> list[int]:
    """Where each paragraph but the first starts. A fence or a comment is never cut."""
    starts = [gap.end() for gap in _PARAGRAPH.finditer(text, start)]
    return list(filterfalse(hidden_in(text), starts)) if starts else []


def _notes(tail: str) -> list[str]:
    """The notes in `tail`: each paragraph, or each heading with its body. A rule goes with the note below the rule."""
    if not tail:
        return []
    headings = [each.start for each in outline(tail).headings if each.level < 4]
    starts = sorted({0, *_paragraph_starts(tail[: headings[0]] if headings else tail), *headings})
    notes, start = [], 0
    for end in [*starts[1:], len(tail)]:
        if _without_rules(tail[start:end]):
            notes.append(tail[start:end].rstrip())
            start = end
    return notes


def _without_rules(note: str) -> str:
    rules = _ONLY_RULES.match(note)
    return note[rules.end() if rules else 0 :].strip()


def _is_rewrite(note: str, other: str) -> bool:
    note, other = _without_rules(note), _without_rules(other)
    if note.startswith("#"):
        return note.partition("\n")[0] == other.partition("\n")[0]
    return likeness(note, other) >= 0.5
