"""Pushing a branch and opening its pull request, through the user's own `gh` or `glab`.

The host is asked before anything is opened, so doing it again, from any clone or after a crash, opens no second one.
"""

import itertools
import re
import shutil
from functools import cached_property
from typing import Literal, TypeVar
from urllib.parse import quote, urlsplit

import msgspec
from msgspec import Struct

from dodo_flow.base import process
from dodo_flow.base.advice import FlowCommand
from dodo_flow.base.errors import FlowError, UsageError, suggest
from dodo_flow.base.secrets import redact
from dodo_flow.workspace.git import GitError, Repository
from dodo_flow.workspace.remotes import Remote, base_remote, push_remote

T = TypeVar("T")
State = Literal["open", "merged", "closed"]

# GitHub refuses a title of over 256 characters and a body of over 65,536. Linux refuses an argument of 128 KiB.
_MAX_TITLE, _MAX_BODY_BYTES = 200, 60_000
_STATES: dict[str, State] = {"merged": "merged", "closed": "closed"}
_PAGE = 100


class PullRequest(Struct, frozen=True):
    number: int
    url: str
    state: State
    commit: str


class ReviewComment(Struct, frozen=True):
    """What somebody wrote on a pull request. `path` is from the repository's top, or empty for a general remark."""

    author: str
    text: str
    path: str = ""
    line: int | None = None


class _Account(Struct):
    login: str = ""
    username: str = ""


class _OnGitHub(Struct, rename="camel"):
    number: int
    url: str
    state: str
    head_ref_oid: str
    is_cross_repository: bool
    head_repository_owner: _Account | None = None


class _OnGitLab(Struct):
    iid: int
    web_url: str
    state: str
    sha: str | None
    source_project_id: int | None
    target_project_id: int


class _GitLabProject(Struct):
    id: int


class _GitHubComment(Struct):
    body: str | None
    user: _Account | None
    path: str = ""
    line: int | None = None
    state: str = ""


class _Position(Struct):
    new_path: str | None = None
    new_line: int | None = None


class _GitLabNote(Struct):
    body: str
    author: _Account
    system: bool
    position: _Position | None = None


class CodeHost:
    """The remote that git would push to, and the program that speaks for it."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._pushed_to = push_remote(repository)
        self.remote = self._pushed_to.name
        usual = "glab" if "gitlab" in self._pushed_to.host else "gh"
        self.program = repository.git.maybe("config", "flow.codeHost") or usual
        if self.program not in ("gh", "glab"):
            raise UsageError(f"git's flow.codeHost cannot be '{self.program}'", suggest(self.program, ("gh", "glab")))

    @cached_property
    def upstream(self) -> Remote:
        """Where pull requests are opened."""
        return base_remote(self._repository, self._pushed_to, self.program)

    @property
    def _is_fork(self) -> bool:
        return self.upstream.path.lower() != self._pushed_to.path.lower()

    def require_program(self, push_only: FlowCommand) -> None:
        """Refuse unless a pull request can be opened from this machine. `push_only` is the run that needs none."""
        if not shutil.which(self.program):
            fix = f"Install it, and log in. To push the branch and open the pull request yourself, run: {push_only}"
            raise UsageError(f"'{self.program}' is not installed, and flow opens pull requests with it", fix)

    def require_access(self, branch: str) -> None:
        """Refuse now what would stop `branch` from being pushed later, once its work has been paid for."""
        # The remote checks the right to push before it hears of any ref. The ref need only be one that it lacks.
        rehearsal = ("push", "--quiet", "--dry-run", "--no-verify", "--", self.remote, "HEAD:refs/flow/rehearsal")
        try:
            self._repository.git(*rehearsal, terminal=True)
        except GitError as error:
            fix = "If you may not write there, add your fork as a remote, and name it in git's remote.pushDefault."
            problem = f"{branch} could not be pushed to {self.remote}"
            raise FlowError(problem, f"{fix}\n{redact(error.stderr).strip()}") from None

    def publish(
        self, commit: str, branch: str, *, title: str, body: str, base: str | None = None, again: bool = False
    ) -> PullRequest:
        """Push `commit` as `branch`, and return its one pull request. With no `base`, that is the host's default.

        A commit whose pull request was merged or closed gets another only with `again`.
        """
        # Asked first, so that a missing program or a refused login leaves nothing pushed.
        known = self.pull_request(branch)
        if known and known.state != "open" and known.commit == commit and not again:
            return known
        self.push(commit, branch)
        if known and known.state == "open":
            return msgspec.structs.replace(known, commit=commit)
        return self._open(commit, branch, base, " ".join(title.split())[:_MAX_TITLE], _fitted(redact(body)))

    def push(self, commit: str, branch: str) -> None:
        """Push `commit` as `branch`, never by force. The user's pre-push hook runs."""
        try:
            self._repository.git("push", "--quiet", "--", self.remote, f"{commit}:refs/heads/{branch}", terminal=True)
        except GitError as error:
            fix = "Mend this, then try again. flow never pushes by force."
            raise FlowError(f"{branch} could not be pushed", f"{fix}\n{redact(error.stderr).strip()}") from None

    def pull_request(self, branch: str, wanted: int | None = None) -> PullRequest | None:
        """The pull request for `branch` with the `wanted` number, or else the open one, or else the newest.

        Another fork's branch of that name does not count.
        """
        if self.program == "gh":
            fields = ",".join(each.encode_name for each in msgspec.structs.fields(_OnGitHub))
            listed = self._ask(list[_OnGitHub], "pr", "list", f"--head={branch}", "--state=all", f"--json={fields}")
            rows = [(r.number, r.url, r.state, r.head_ref_oid) for r in listed if self._is_own(r)]
        else:
            found = self._ask(list[_OnGitLab], "mr", "list", f"--source-branch={branch}", "--all", "--output=json")
            fork = self._is_fork and self._ask(_GitLabProject, "api", f"projects/{quote(self._pushed_to.path, '')}").id
            own = (r for r in found if r.source_project_id == (fork or r.target_project_id))
            rows = [(r.iid, r.web_url, r.state, r.sha or "") for r in own]
        every = (PullRequest(number, url, _STATES.get(state.lower(), "open"), at) for number, url, state, at in rows)
        every = (each for each in every if wanted in (None, each.number))
        return max(every, key=lambda each: (each.state == "open", each.number), default=None)

    def comments(self, request: PullRequest) -> list[ReviewComment]:
        """All that people have written on the pull request: on lines of code, in reviews and in its conversation."""
        address = urlsplit(request.url)
        project = re.sub(r"(/-)?/(pull|merge_requests)/\d+$", "", address.path).lstrip("/")
        if self.program == "glab":
            path = f"projects/{quote(project, '')}/merge_requests/{request.number}/notes?sort=asc&"
            notes = (each for each in self._pages(list[_GitLabNote], address.netloc, path) if not each.system)
            placed = ((each, each.position or _Position()) for each in notes)
            return [ReviewComment(n.author.username, n.body, at.new_path or "", at.new_line) for n, at in placed]
        paths = (
            f"pulls/{request.number}/comments",
            f"pulls/{request.number}/reviews",
            f"issues/{request.number}/comments",
        )
        return [
            ReviewComment((each.user or _Account("ghost")).login, each.body, each.path, each.line)
            for path in paths
            for each in self._pages(list[_GitHubComment], address.netloc, f"repos/{project}/{path}?")
            if each.body and each.state != "PENDING"
        ]

    def _pages(self, shape: type[list[T]], host: str, path: str) -> list[T]:
        found: list[T] = []
        for page in itertools.count(1):
            found += self._ask(shape, "api", f"{path}per_page={_PAGE}&page={page}", f"--hostname={host}")
            if len(found) < page * _PAGE:
                break
        return found

    def _is_own(self, request: _OnGitHub) -> bool:
        if not self._is_fork:
            return not request.is_cross_repository
        return (request.head_repository_owner or _Account()).login.lower() == self._pushed_to.owner.lower()

    def _open(self, commit: str, branch: str, base: str | None, title: str, body: str) -> PullRequest:
        if self.program == "gh":
            into = [f"--base={base}"] if base else []
            head = f"{self._pushed_to.owner}:{branch}" if self._is_fork else branch
            said = self._run("pr", "create", f"--head={head}", *into, f"--title={title}", "--body-file=-", stdin=body)
        else:
            into = [f"--target-branch={base}"] if base else []
            into += [f"--head={self._pushed_to.path}"] if self._is_fork else []
            # GitLab obeys a line such as `/merge` in a description.
            description = "--description=" + re.sub(r"(?m)^/", r"\\/", body)
            said = self._run(
                "mr", "create", f"--source-branch={branch}", *into, f"--title={title}", description, "--yes"
            )
        if not (address := re.search(r"https?://\S+/(?:pull|merge_requests)/(\d+)", said)):
            raise FlowError(f"{self.program} did not say which pull request it opened", "Try again, to look it up.")
        return PullRequest(int(address[1]), address[0], "open", commit)

    def _ask(self, shape: type[T], *arguments: str) -> T:
        try:
            return msgspec.json.decode(self._run(*arguments), type=shape)
        except msgspec.DecodeError as error:
            raise FlowError(f"The answer of {self.program} cannot be read ({error})", "Upgrade it.") from None

    def _run(self, *arguments: str, stdin: str = "") -> str:
        argv, env = [self.program, *arguments], process.child_environment() | {"NO_COLOR": "1", "CLICOLOR_FORCE": "0"}
        # It stays in flow's session, so that Ctrl-C ends a request that hangs.
        done = process.capture(argv, cwd=self._repository.top, env=env, stdin=stdin.encode(), terminal=True)
        if done.returncode:
            said = redact(done.stderr.decode(errors="replace")).strip()
            raise FlowError(f"`{' '.join(argv[:3])}` failed", f"Mend this, then try again.\n{said}")
        return done.stdout.decode(errors="replace")


def _fitted(body: str) -> str:
    """`body` cut to the host's limit. It ends in a line break, since to glab a bare `-` means an editor."""
    data = body.strip().replace("\0", "").encode(errors="replace")
    rest = "\n\n[Cut here. The rest is in the change's folder.]" if len(data) > _MAX_BODY_BYTES else ""
    return f"{data[:_MAX_BODY_BYTES].decode(errors='ignore')}{rest}\n"
