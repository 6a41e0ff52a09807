"""Replacing a target's documents in the checkout without ever losing a person's text."""

from collections.abc import Callable, Mapping

from msgspec.structs import replace

from dodo_flow.base.errors import UnreadableError
from dodo_flow.documents.markdown.edits import ALL_LINES, HandEdit, hand_edit
from dodo_flow.documents.markdown.normal_form import line_key, without_ticks
from dodo_flow.documents.tasks.task_list import read_items, with_ticks, without_statuses
from dodo_flow.engine.landing import receipts
from dodo_flow.engine.landing.checkout import ChangedMeanwhileError, Rewrite
from dodo_flow.graph import history
from dodo_flow.graph.fingerprints import Source, content_key, matches, stamp
from dodo_flow.graph.inputs import MAIN_PREFIX, inputs_of, outputs_of
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.targets import Target
from dodo_flow.store.lock import Receipt
from dodo_flow.store.notes import Versions

Contents = Mapping[str, bytes]
"""A whole version of a target's outputs, by path."""


class Outputs:
    """One target's documents, as they were when it was assessed."""

    def __init__(self, assessment: Assessment, target: Target) -> None:
        self._assessment = assessment
        self._change = assessment.change
        self._target = target
        self._receipt = assessment.receipt(target)
        self.sources = outputs_of(self._change, target)
        self.contents = {self._change.path(name): source.data for name, source in self.sources.items()}
        self._edits = self._hand_edits()

    @property
    def has_hand_edits(self) -> bool:
        return any(self._edits.values())

    def own_lines(self) -> list[str]:
        """For each document with lines that a person wrote, its name and those lines' numbers."""
        found = {
            name: edit.lines_in(self._lines(name, self.sources[name]))
            for name, edit in self._edits.items()
            if edit.written
        }
        return [f"{self._change.path(name)}: lines {numbers}" for name, numbers in found.items()]

    def undone_by(self, version: Contents) -> list[str]:
        return [
            f"{name} {phrase}"
            for name, edit in self._edits.items()
            for phrase in edit.undone_by(self._lines(name, Source(version.get(self._change.path(name), b""))))
        ]

    def overlay(self, version: Contents) -> dict[str, bytes | None]:
        return {**dict.fromkeys(self.contents), **version}

    def receipt_for(self, version: Contents) -> Receipt:
        """For `version`, as made from the inputs that were assessed, with the person's lines carried forward."""
        following = self._change.with_files(self.overlay(version))
        inputs = {
            name: each
            for name, each in self._assessment.inputs(self._target).items()
            if not name.startswith(MAIN_PREFIX)
        }
        inputs |= {
            name: each for name, each in inputs_of(following, self._target).items() if name.startswith(MAIN_PREFIX)
        }
        outputs = outputs_of(following, self._target)
        hand = {
            name: edit.lines_in(self._lines(name, outputs[name]))
            for name, edit in self._edits.items()
            if name in outputs
        }
        struck = {
            name: edit.still_struck(self._lines(name, outputs[name]))
            for name, edit in self._edits.items()
            if name in outputs
        }
        return Receipt(
            receipts.stamp_and_store(self._change, inputs),
            receipts.stamp_and_store(self._change, outputs),
            {name: lines for name, lines in hand.items() if lines},
            {name: marks for name, marks in struck.items() if marks},
        )

    def rewrites(self, version: Contents) -> dict[str, Rewrite]:
        """From these documents to `version`. Each raises `ChangedMeanwhileError` if its file has been edited since."""
        changed = {path: data for path, data in self.overlay(version).items() if data != self.contents.get(path)}
        return {path: self._replacement(path, data) for path, data in changed.items()}

    def set_aside(self, version: Contents) -> None:
        """Keep what `version` is about to replace: for `flow undo`, and in case its inputs come back."""
        if self._target.outputs and not any(data.strip() for data in self.contents.values()):
            return
        files = receipts.store_files(self._change, self.contents)
        if self._receipt and not self._receipt.lost and self._assessment[self._target.id].status != "invalid":
            current = self.receipt_for(self.contents)
            earlier = replace(self._receipt, outputs=current.outputs, hand=current.hand, struck=current.struck)
            receipts.save_result(self._change, self._target, earlier, files)
        notes = self._change.notes(self._target.id)
        versions = notes.get(Versions) or Versions()
        if version != self.contents and files not in versions.earlier[-1:]:
            notes.put(Versions([*versions.earlier, files], versions.later))

    def _replacement(self, path: str, following: bytes | None) -> Callable[[bytes | None], bytes | None]:
        def rewrite(current: bytes | None) -> bytes | None:
            expected = self.contents.get(path)
            if current != expected and not self._same_meaning(path, current, expected):
                raise ChangedMeanwhileError([path])
            is_checklist = self._change.is_checklist(path)
            return _with_ticks_of(path, current, following) if is_checklist and current and following else following

        return rewrite

    def _hand_edits(self) -> dict[str, HandEdit]:
        receipt = self._receipt or Receipt()
        texts = dict.fromkeys(receipt.outputs, "") | {
            name: self._lines(name, each) for name, each in self.sources.items()
        }
        # Deleting a document asks for it to be made again. It is no edit of its lines.
        is_missing = bool(self._assessment.absent_outputs(self._target))
        return {
            name: self._edit_of(name, text, receipt) for name, text in texts.items() if text.strip() or not is_missing
        }

    def _edit_of(self, name: str, text: str, receipt: Receipt) -> HandEdit:
        if name not in receipt.outputs:
            return hand_edit(text, None)
        recorded, hand, struck = receipt.outputs[name], receipt.hand.get(name, ""), receipt.struck.get(name, "")
        if not hand and name in self.sources and matches(self.sources[name], recorded):
            return hand_edit(text, text, "", struck)
        then = history.recorded_source(self._change, self._target, name, recorded)
        # Line numbers mean nothing in a copy that a formatter has been over.
        is_exact = then is not None and content_key(stamp(then)) == content_key(recorded)
        return hand_edit(
            text, self._lines(name, then) if then else None, hand if is_exact or not hand else ALL_LINES, struck
        )

    def _same_meaning(self, path: str, first: bytes | None, second: bytes | None) -> bool:
        if first is None or second is None:
            return False
        return matches(self._change.file(path, first), stamp(self._change.file(path, second)))

    def _lines(self, name: str, source: Source) -> str:
        """A task's status is no line of a person's."""
        text = without_statuses(name, source.text)
        return without_ticks(text) if self._change.file(self._change.path(name), source.data).checklist else text


def _with_ticks_of(path: str, current: bytes, following: bytes) -> bytes:
    """Ticks are state and not text, so they stay with their tasks from one version to the next."""
    try:
        done = {line_key(" ".join(item.text.split())): item.done for item in read_items(path, Source(current).text)}
        items = read_items(path, Source(following).text)
    except UnreadableError:
        return following
    return with_ticks(
        path, following, {item.id: done.get(line_key(" ".join(item.text.split())), item.done) for item in items}
    )
