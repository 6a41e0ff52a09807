"""The record of an archive that has none, as OpenSpec's have not: worked out from git, or refused."""

from dodo_flow.base.errors import FlowError
from dodo_flow.base.layout import ARCHIVE, spec_files
from dodo_flow.base.tree import Tree
from dodo_flow.documents.openspec.bases import read_bases
from dodo_flow.documents.openspec.delta import Delta, read_delta
from dodo_flow.documents.openspec.merge_block import same_requirement
from dodo_flow.documents.openspec.merge_trial import main_path
from dodo_flow.documents.openspec.replaced import REPLACED, ArchiveRecord, SpecRecord
from dodo_flow.documents.openspec.spec import folded, read_spec
from dodo_flow.documents.openspec.spec_parts import Swap, label
from dodo_flow.graph.project import Project
from dodo_flow.ops.archive.recording import swaps_that_undo
from dodo_flow.workspace.git import literal
from dodo_flow.workspace.git_tree import GitTree


def record_from_git(project: Project, archived: str) -> ArchiveRecord:
    """What the commit that brought the folder did to the requirements that the folder's deltas name."""
    folder, specs = f"{ARCHIVE}/{archived}", {}
    deltas = spec_files(project.tree, f"{folder}/specs")
    if not deltas:
        return ArchiveRecord(1)
    before, after = _around_the_archiving(project, folder)
    others = set(after.folders(ARCHIVE)) - {archived, *before.folders(ARCHIVE)}
    for capability, path in deltas.items():
        target = main_path(capability)
        delta = read_delta(project.tree.text(path) or "").spelled_as_in(read_spec(before.text(target) or ""))
        for other in sorted(others):
            theirs = read_delta(after.text(f"{ARCHIVE}/{other}/specs/{capability}/spec.md") or "")
            if _labels(theirs) & _labels(delta):
                raise _unknown(folder, f"{other} was archived in the same commit, and names a requirement of it")
        swaps = swaps_that_undo(target, before.read(target), after.read(target), delta)
        is_whole = before.read(target) is None or after.read(target) is None
        undo = [each for each in swaps if _is_the_archives(each, delta, is_whole=is_whole)]
        merged = read_spec(after.text(target) or "").by_name
        known = read_bases(project.tree, folder).get(capability, {})
        for block in delta.modified if undo else ():
            is_as_written = block.name in merged and same_requirement(merged[block.name].text, block.text)
            if not is_as_written and delta.former_name(block.name) not in known:
                raise _unknown(folder, f"'{block.name}' did not go into the main spec as the delta has it")
        specs[capability] = SpecRecord(undo)
    return ArchiveRecord(1, specs)


def _around_the_archiving(project: Project, folder: str) -> tuple[Tree, Tree]:
    if (repository := project.repository) is None:
        raise _unknown(folder, "there is no git repository to ask")
    head = GitTree.of_commit(repository, repository.head())
    if not head.files(folder):
        return head, project.tree
    options = ("--format=%H %P", "--no-renames", "--no-show-signature", "--diff-filter=A", "--topo-order")
    for row in repository.git.line("log", *options, "HEAD", "--", *literal([repository.prefix + folder])).splitlines():
        commit, *parents = row.split()
        if parents and not (before := GitTree.of_commit(repository, parents[0])).files(folder):
            return before, GitTree.of_commit(repository, commit)
    fix = "If this clone is shallow, run `git fetch --unshallow` and try again."
    raise _unknown(folder, "git has no commit from before it was archived", fix)


def _labels(delta: Delta) -> set[str]:
    names = [each.name for each in (*delta.added, *delta.modified, *delta.removed)]
    return {folded(label(name)) for name in (*names, *(it for each in delta.renamed for it in (each.old, each.new)))}


def _is_the_archives(swap: Swap, delta: Delta, *, is_whole: bool) -> bool:
    """The commit may hold other edits too. Archiving evens out blank lines, and makes or deletes a whole spec."""
    is_frame = not swap.part.startswith("'")
    return folded(swap.part) in _labels(delta) or swap.old.strip() == swap.new.strip() or (is_frame and is_whole)


def _unknown(folder: str, why: str, fix: str = "") -> FlowError:
    message = f"{folder} has no {REPLACED}, and {why}, so what it replaced is not known and nothing was changed"
    return FlowError(message, fix or "Revert the archiving with git, or start a new change with: flow new")
