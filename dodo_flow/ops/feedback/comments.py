"""A pull request's review comments. They are other people's text, so only those that a person picks become feedback."""

from collections.abc import Sequence

from msgspec import Struct
from xxhash import xxh3_64_hexdigest

from dodo_flow.base import patterns
from dodo_flow.base.errors import UsageError
from dodo_flow.base.layout import ARCHIVE, undated
from dodo_flow.base.text import visible
from dodo_flow.documents.feedback import quoted
from dodo_flow.documents.openspec.dependencies import change_folders
from dodo_flow.engine.shipping.branches import shipping_branch
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.ops.archive.archived import as_if_active
from dodo_flow.ops.feedback.notes import Note, revise, takes_feedback
from dodo_flow.ops.person import refuse_agents
from dodo_flow.ops.run_worktree import worktree_ahead
from dodo_flow.queue.pushed import pushed_changes
from dodo_flow.workspace.code_host import CodeHost, ReviewComment
from dodo_flow.workspace.git_tree import GitTree

_ID_LENGTH = 8


class Remark(Struct):
    id: str
    """A hash of the text, so that a comment which was edited after it was shown cannot be taken."""
    text: str
    """As it would be noted: who wrote it and where, and then their words."""
    target: str
    """The one target that wrote the file which it is on, or ""."""
    is_taken: bool


def remarks_on(change: Change) -> tuple[str, list[Remark]]:
    """The address of the change's pull request, and the comments on it."""
    host, branch = CodeHost(change.project.require_repository()), shipping_branch(change)
    if (request := host.pull_request(branch)) is None:
        raise UsageError(f"{branch} has no pull request", f"Open one: flow run --end pull-request {change.id}")
    assessment = Assessment(_as_reviewed(change))
    return request.url, [_remark(assessment, comment) for comment in host.comments(request)]


def take(change: Change, ids: Sequence[str], target: str | None) -> tuple[Change, list[str]]:
    """Note these comments as `revise` does, each on `target` or else on its own."""
    refuse_agents("choose among review comments")
    remarks, notes = {each.id: each for each in remarks_on(change)[1]}, []
    for name in dict.fromkeys(ids):
        if (remark := remarks.get(name)) is None:
            raise UsageError(f"No comment is '{name}'. It may have been edited", change.command("revise --comments"))
        if not (target or remark.target):
            fix = f"Name the task or document that it is about: flow revise TARGET --take {name} -c {change.id}"
            raise UsageError(f"The comment {name} is on no file of a single target", fix)
        notes.append(Note(target or remark.target, remark.text))
    return revise(change, notes)


def _as_reviewed(change: Change) -> Change:
    """The change as its branch has it, since a run may have planned it there."""
    project = change.project
    if root := worktree_ahead(change):
        project = Project.at(root)
    elif pushed := pushed_changes(project, [change.id]).get(change.id):
        project = project.seen_through(GitTree.of_commit(project.require_repository(), pushed.commit))
    if change.id in project.change_ids():
        return Change(project, change.id)
    return as_if_active(project, change_folders(project.tree)[change.id].removeprefix(f"{ARCHIVE}/"))


def _remark(assessment: Assessment, comment: ReviewComment) -> Remark:
    change = assessment.change
    path = comment.path and change.project.require_repository().to_project(comment.path)
    # The line is left out of the hash, since it moves with each push.
    name = xxh3_64_hexdigest("\0".join([comment.author, path, comment.text]).encode())[:_ID_LENGTH]
    place = path and f", on {path}" + (f":{comment.line}" if comment.line else "")
    words = visible("\n".join(comment.text.strip().splitlines()))
    text = f"Review comment {name} by {comment.author}{place}:\n{words}"
    is_taken = any(quoted(f"Review comment {name} by") in each for each in change.feedback.values())
    return Remark(name, text, _writer_of(assessment, path) if path else "", is_taken)


def _writer_of(assessment: Assessment, path: str) -> str:
    change = assessment.change
    folder, _, rest = path.removeprefix(f"{ARCHIVE}/").partition("/")
    if path.startswith(ARCHIVE) and undated(folder) == change.id:
        path = change.path(rest)
    writers = [
        target.id
        for target in filter(takes_feedback, assessment.targets.values())
        if patterns.matches(path, target.outputs) or (target.task and patterns.allows(path, target.task.writes))
    ]
    return writers[0] if len(writers) == 1 else ""
