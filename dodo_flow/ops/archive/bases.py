"""Finding what each requirement said when a delta was written.

Any one source can be too new. A receipt moves on when its target is accepted, a rebase puts a newer main spec
under an older delta, and a change may be committed long after it was written. A base that is too new silently
undoes someone's edit, while one that is too old costs at most a clash. So every source is heard, and any that
differs from the main spec counts.
"""

import contextlib
import glob
from collections.abc import Iterator, Sequence
from datetime import date
from functools import cached_property

from dodo_flow.base.errors import FlowError, UnreadableError
from dodo_flow.base.files import decode
from dodo_flow.base.layout import ARCHIVE, CHANGES, undated
from dodo_flow.base.text import as_seen
from dodo_flow.documents.openspec.bases import recorded_bases, replaced_requirements
from dodo_flow.documents.openspec.delta import Delta, read_delta
from dodo_flow.documents.openspec.merge import BaseEvidence
from dodo_flow.documents.openspec.merge_block import same_requirement, undone_version
from dodo_flow.documents.openspec.merge_trial import DeltaTrial
from dodo_flow.documents.openspec.spec import Requirement, read_spec
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.ops.openspec.items import has_lock
from dodo_flow.workspace.git import literal

_COMMITS_SEARCHED = 50


def evidence_for(project: Project, change_id: str, trials: Sequence[DeltaTrial]) -> dict[str, BaseEvidence]:
    """The known bases of each delta, by capability. A requirement with none has no entry in `bases`."""
    recorded = recorded_bases(project.tree, f"{CHANGES}/{change_id}")
    receipts = {as_seen(name): text for name, text in _receipt_bases(project, change_id)}
    found = {}
    for trial in trials:
        past = _Past(project, change_id, trial)
        bases, doubts = {}, {}
        for name, block in claimed_by(trial.delta).items():
            if (current := trial.spec.by_name.get(name)) is None:
                continue
            known = [*recorded.get(trial.capability, {}).get(name, []), *past.bases(name)]
            known += filter(None, [receipts.get(as_seen(f"{trial.capability}/{name}"))])
            undone = undone_version(past.versions(name), current.text, block.text) if block else None
            if any(not same_requirement(base, current.text) for base in known):
                known += filter(None, [undone])
            elif undone:
                doubts[name] = undone
            elif block and not known and past.was_overtaken(current, block):
                doubts[name] = ""
            if known:
                bases[name] = known
        found[trial.capability] = BaseEvidence(bases, doubts)
    return found


def claimed_by(delta: Delta) -> dict[str, Requirement | None]:
    """The main requirements that a delta replaces, each with its new block, or None if it is removed."""
    removed: dict[str, Requirement | None] = {block.name: None for block in delta.removed}
    return removed | {delta.former_name(block.name): block for block in delta.modified}


def _receipt_bases(project: Project, change_id: str) -> Iterator[tuple[str, str]]:
    if not has_lock(project.tree, f"{CHANGES}/{change_id}"):
        return
    from dodo_flow.graph.fingerprints import Source, matches
    from dodo_flow.graph.history import recorded_text
    from dodo_flow.graph.inputs import MAIN_PREFIX
    from dodo_flow.graph.targets import targets_of

    change = Change.of(project, change_id)
    replaced = [block.text for each in change.deltas for block in replaced_requirements(project.tree, each)]
    for target in targets_of(change).values():
        receipt = change.receipts.get(target.id)
        for name, stamp in receipt.inputs.items() if receipt else ():
            if name.startswith(MAIN_PREFIX):
                kept = (each for each in replaced if matches(Source(each.encode()), stamp))
                if text := next(kept, None) or recorded_text(change, target, name, stamp):
                    yield name.removeprefix(MAIN_PREFIX), text


class _Past:
    """What git, or failing that the archived changes, can tell of one delta and its main spec."""

    def __init__(self, project: Project, change_id: str, trial: DeltaTrial) -> None:
        self._change_id = change_id
        self._project = project
        self._trial = trial
        self._repository = project.repository
        self._texts: dict[tuple[str, str], str] = {}

    def bases(self, name: str) -> list[str]:
        """The requirement as it was when the delta first named it, by the commit and by the clock."""
        if not self._main_commits:
            return []
        first = None
        for commit, written_at in self._log(self._trial.path, "%at"):
            delta = read_delta(self._text_at(commit, self._trial.path))
            if name not in claimed_by(delta.spelled_as_in(self._trial.spec)):
                break
            first = commit, written_at
        is_newer = self._saved_at(self._trial.path) >= self._saved_at(self._trial.target)
        if first is None and (is_newer or self._was_archived_at("HEAD")):
            return [self._trial.spec.by_name[name].text]
        commit, written_at = first or ("HEAD", self._saved_at(self._trial.path))
        # A rebase keeps the author's date, so it still tells which main spec the author saw.
        seen = [each for each, landed_at in self._main_commits if landed_at <= written_at][:1]
        return self._blocks_at([*seen, commit], name)

    def versions(self, name: str) -> list[str]:
        """Every earlier text of the requirement that can be found."""
        blocks = [block for _, block in self._archived]
        blocks += replaced_requirements(self._project.tree, self._trial.capability)
        archived = [block.text for block in blocks if block.name == name]
        return list(dict.fromkeys([*self._blocks_at([each for each, _ in self._main_commits], name), *archived]))

    def was_overtaken(self, current: Requirement, block: Requirement) -> bool:
        """Whether the main spec's text came from a change archived after this delta was last saved."""
        saved_at = self._saved_at(self._trial.path)
        return (
            not same_requirement(current.text, block.text)
            and any(
                same_requirement(archived.text, current.text)
                # Moving a folder sets its ctime. So does copying it, which the date in its name rules out.
                and folder[:10] >= date.fromtimestamp(saved_at).isoformat()
                and (self._project.root / ARCHIVE / folder).stat().st_ctime > saved_at
                for folder, archived in self._archived
                if archived.name == current.name
            )
        )

    @cached_property
    def _archived(self) -> list[tuple[str, Requirement]]:
        tree, blocks = self._project.tree, []
        for folder in tree.folders(ARCHIVE):
            with contextlib.suppress(UnreadableError):
                delta = read_delta(tree.text(f"{ARCHIVE}/{folder}/specs/{self._trial.capability}/spec.md") or "")
                blocks += [(folder, block) for block in (*delta.added, *delta.modified)]
        return blocks

    @cached_property
    def _main_commits(self) -> list[tuple[str, float]]:
        return self._log(self._trial.target, "%ct")

    def _was_archived_at(self, commit: str) -> bool:
        """Whether the main spec held this very delta then. Taken for a base, that text would cancel the delta."""
        return any(self._text_at(commit, path) for path in self._reopened)

    @cached_property
    def _reopened(self) -> set[str]:
        """The paths that the delta has had in the archive, before the change was reopened."""
        if (repository := self._repository) is None:
            return set()
        tail = f"/specs/{self._trial.capability}/spec.md"
        pattern = f"{glob.escape(repository.prefix + ARCHIVE)}/*{glob.escape(self._change_id + tail)}"
        options = ("--format=", "--name-only", "--no-renames", "--no-show-signature", "-z")
        listed = repository.git.maybe("log", *options, "HEAD", "--", f":(glob){pattern}") or ""
        return {
            path
            for path in map(repository.to_project, filter(None, listed.split("\0")))
            if undated(path.removesuffix(tail).rpartition("/")[2]) == undated(self._change_id)
            and self._project.tree.read(path) is None
        }

    def _log(self, path: str, time: str) -> list[tuple[str, float]]:
        """The commits that touched `path`, newest first, each with the time in git's format `time`."""
        if (repository := self._repository) is None:
            return []
        options = (f"--max-count={_COMMITS_SEARCHED}", "--no-show-signature", "--topo-order", f"--format=%H {time}")
        rows = repository.git.maybe("log", *options, "HEAD", "--", *literal([repository.prefix + path]))
        return [(commit, float(seconds)) for commit, seconds in map(str.split, (rows or "").splitlines())]

    def _blocks_at(self, commits: list[str], name: str) -> list[str]:
        specs = (
            read_spec(self._text_at(commit, self._trial.target))
            for commit in commits
            if not self._was_archived_at(commit)
        )
        return [spec.by_name[name].text for spec in specs if name in spec.by_name]

    def _text_at(self, commit: str, path: str) -> str:
        """The file's text at `commit`, or "" if the file was absent then, or not text."""
        if self._repository and (commit, path) not in self._texts:
            self._texts[commit, path] = ""
            with contextlib.suppress(FlowError):
                data = self._repository.git("cat-file", "blob", f"{commit}:{self._repository.prefix}{path}")
                self._texts[commit, path] = decode(path, data)
        return self._texts.get((commit, path), "")

    def _saved_at(self, path: str) -> float:
        return (self._project.root / path).stat().st_mtime
