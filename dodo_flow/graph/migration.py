"""Reading the receipts of a version 1 lock as version 2 would have written them.

Version 1 stamped every Markdown text as a checklist, so a stamp does not say which boxes were ticked. That is learned
from the commit that last wrote the lock, else from the local store, else from the text as it stands.
"""

import contextlib
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from msgspec.structs import replace

from dodo_flow.base.errors import FlowError
from dodo_flow.documents.markdown.edits import ALL_LINES, with_repeats
from dodo_flow.documents.tasks.checklist import tally
from dodo_flow.graph.change import Change
from dodo_flow.graph.fingerprints import Source, Stamps, content_key, digest_of, matches, stamp
from dodo_flow.graph.history import earlier_versions
from dodo_flow.graph.inputs import inputs_of, outputs_of
from dodo_flow.graph.targets import targets_of
from dodo_flow.store import lock
from dodo_flow.store.lock import Receipt, Receipts

_ByName = dict[str, list[Source]]


def as_first_read(source: Source) -> Source:
    """What version 1 stamped for `source`."""
    return replace(source, checklist=True)


class Migration:
    def __init__(self, change: Change, receipts: Receipts) -> None:
        """Prepare to migrate `receipts`, which are as version 1 wrote them."""
        self._change = change
        self._receipts = receipts
        self._now = _sources(change, receipts)
        self._boxed = {name for name, sources in self._now.items() if any(map(_has_own_boxes, sources))}
        self.contents: dict[str, bytes] = {}
        """What the stamps that were renewed so far stand for, by their new keys."""

    @property
    def concerns_boxes(self) -> bool:
        return bool(self._boxed)

    @property
    def finds_a_flipped_box(self) -> bool:
        """Whether any text differs from its receipt in nothing but a box."""
        return any(
            matches(as_first_read(source), recorded) and not matches(source, self._renewed(name, recorded))
            for receipt in self._receipts.values()
            for name, recorded in (*receipt.inputs.items(), *receipt.outputs.items())
            if name in self._boxed
            for source in self._now[name]
        )

    def receipts(self) -> Receipts:
        return {key: self.receipt(receipt) for key, receipt in self._receipts.items()}

    def receipt(self, receipt: Receipt) -> Receipt:
        hand = {name: self._hand(name, lines, receipt.outputs.get(name, "")) for name, lines in receipt.hand.items()}
        return replace(receipt, inputs=self.stamps(receipt.inputs), outputs=self.stamps(receipt.outputs), hand=hand)

    def stamps(self, recorded: Stamps) -> Stamps:
        return {name: self._renewed(name, each) if name in self._boxed else each for name, each in recorded.items()}

    def _renewed(self, name: str, recorded: str) -> str:
        then = next((each for each in self._versions(name, recorded) if matches(as_first_read(each), recorded)), None)
        if then is None or stamp(then) == stamp(as_first_read(then)):
            return recorded
        renewed = stamp(then, digest_of(recorded))
        self.contents[content_key(renewed)] = then.data
        return renewed

    def _hand(self, name: str, lines: str, recorded: str) -> str:
        """A person's lines, widened to all lines that read alike, since version 1 named the first of those."""
        if lines == ALL_LINES:
            return lines
        versions = self._versions(name, recorded)
        is_exact = (each for each in versions if content_key(stamp(as_first_read(each))) == content_key(recorded))
        then = next(is_exact, None)
        return with_repeats(then.text, lines) if then else ALL_LINES

    def _versions(self, name: str, recorded: str) -> Iterator[Source]:
        """The texts that `recorded` may have been taken of, the likeliest first."""
        now = self._now.get(name, [])
        stamps, sources = self._committed
        if (name, recorded) in stamps:
            yield from sources.get(name, [])
        if (data := self._change.project.local.content.get(content_key(recorded))) is not None:
            yield replace(now[0], data=data) if now else self._change.file(self._change.path(name), data)
        yield from now

    @cached_property
    def _committed(self) -> tuple[set[tuple[str, str]], _ByName]:
        """The stamps and the texts in the commit that last wrote the lock."""
        for past in earlier_versions(self._change, [self._change.lock_path], 1):
            with contextlib.suppress(FlowError):
                receipts = past.receipts
                stamps = {pair for each in receipts.values() for pair in (*each.inputs.items(), *each.outputs.items())}
                return stamps, _sources(past, receipts)
        return set(), {}


def _has_own_boxes(source: Source) -> bool:
    return source.markdown and not source.checklist and tally(source.text)[1] > 0


def _sources(change: Change, receipts: Receipts) -> _ByName:
    """Every input and output, by name. A name such as `(feedback)` may stand for another source in each target."""
    unmigrated = Change(change.project, change.id)
    unmigrated.receipts = receipts
    found: _ByName = defaultdict(list)
    for target in targets_of(unmigrated).values():
        with contextlib.suppress(FlowError):
            for name, source in (inputs_of(unmigrated, target) | outputs_of(unmigrated, target)).items():
                found[name].append(source)
    return {name: list(dict.fromkeys(sources)) for name, sources in found.items()}


def receipts_in(change: Change, data: bytes) -> Receipts:
    """The receipts of one copy of the change's lock, in today's terms whichever version wrote that copy."""
    receipts = lock.parse(change.lock_path, data)
    return Migration(change, receipts).receipts() if receipts and lock.is_first_version(data) else receipts
