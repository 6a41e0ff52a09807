"""The end of a run that pushes: a change's branch goes to the remote, with a pull request or without."""

from msgspec.structs import replace

from dodo_flow.documents.openspec.dependencies import change_folders
from dodo_flow.engine.shipping.description import description_of
from dodo_flow.queue.base_branch import Base
from dodo_flow.queue.options import RunOptions
from dodo_flow.queue.outcomes import ParkedError, RunOutcome
from dodo_flow.queue.state import Blocker
from dodo_flow.queue.worktree import Worktree
from dodo_flow.workspace.code_host import CodeHost


class Delivery:
    def __init__(self, host: CodeHost, worktree: Worktree, base: Base, options: RunOptions) -> None:
        self._host = host
        self._worktree = worktree
        self._base = base
        self._options = options

    def rehearse(self) -> None:
        """Find out what would stop the delivery, before anything is paid for."""
        branch, again = self._worktree.branch, self._options.again(self._worktree.change)
        known = None
        if self._base.ending == "pull-request":
            self._host.require_program(replace(self._options, ending="push").again(self._worktree.change))
            known = self._host.pull_request(branch)
        # Whoever closed it would not want the next run, or the next night's, to open another.
        if known and known.state == "closed" and not self._options.retry and self._worktree.contains(known.commit):
            clears = f"Reopen it, or abandon the change. To open another, run: {again} --retry"
            raise ParkedError("waiting", f"{known.url} was closed", Blocker(self._base.person, clears))
        self._host.require_access(branch)

    def send(self) -> RunOutcome:
        """Push a branch that is proven and archived, and say where it went."""
        host, worktree = self._host, self._worktree
        if self._base.ending == "push":
            host.push(worktree.tip, worktree.branch)
            where = f"{host.remote}/{worktree.branch}"
        else:
            project = worktree.project()
            title, body = description_of(project, change_folders(project.tree)[worktree.change])
            into = None if self._base.ref == "HEAD" else self._base.name
            request = host.publish(
                worktree.tip, worktree.branch, title=title, body=body, base=into, again=self._options.retry
            )
            if request.state != "open":
                clears = f"If {self._base.name} should have it, run: {self._options.again(worktree.change)} --retry"
                reason = f"{request.url} is {request.state}, but {self._base.name} lacks the change"
                raise ParkedError("waiting", reason, Blocker(self._base.person, clears))
            where = request.url
        worktree.note_pushed(host.remote)
        return RunOutcome("pushed", where)
