"""Pushing a branch and opening its pull request, through the user's own `gh` or `glab`.

The host is asked before anything is opened, so doing it again, from any clone or after a crash, opens no second one.
"""

import re
from typing import Literal, TypeVar

import msgspec
from msgspec import Struct

from dodo_flow.base import process
from dodo_flow.base.errors import FlowError, UsageError, suggest
from dodo_flow.base.secrets import redact
from dodo_flow.workspace.git import GitError, Repository

T = TypeVar("T")
State = Literal["open", "merged", "closed"]

# GitHub refuses a title of over 256 characters and a body of over 65,536. Linux refuses an argument of 128 KiB.
_MAX_TITLE, _MAX_BODY_BYTES = 200, 60_000
_STATES: dict[str, State] = {"merged": "merged", "closed": "closed"}


class PullRequest(Struct, frozen=True):
    number: int
    url: str
    state: State
    commit: str


class _OnGitHub(Struct, rename="camel"):
    number: int
    url: str
    state: str
    head_ref_oid: str
    is_cross_repository: bool


class _OnGitLab(Struct):
    iid: int
    web_url: str
    state: str
    sha: str | None
    source_project_id: int | None
    target_project_id: int


class CodeHost:
    """The remote that git would push to, and the program that speaks for it."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        git = repository.git
        remotes = git.line("remote").split()
        self.remote = _push_remote(repository.checkout) or (remotes[0] if len(remotes) == 1 else "origin")
        if self.remote not in remotes:
            raise UsageError(f"There is no remote '{self.remote}'", f"Run: git remote add {self.remote} URL")
        is_gitlab = re.match(
            r"(?i)(?:\w+://)?(?:[^/@]*@)?[^/:@]*gitlab[^/:@]*[/:]", git.line("remote", "get-url", self.remote)
        )
        self.program = git.maybe("config", "flow.codeHost") or ("glab" if is_gitlab else "gh")
        if self.program not in ("gh", "glab"):
            raise UsageError(f"git's flow.codeHost cannot be '{self.program}'", suggest(self.program, ("gh", "glab")))

    def publish(self, commit: str, branch: str, *, title: str, body: str, base: str | None = None) -> PullRequest:
        """Push `commit` as `branch`, and return its one pull request. With no `base`, that is the host's default."""
        # Asked first, so that a missing program or a refused login leaves nothing pushed.
        known = self.pull_request(branch)
        if known and known.state != "open" and known.commit == commit:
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

    def pull_request(self, branch: str) -> PullRequest | None:
        """The open pull request for `branch`, or else the newest. A fork's branch of the same name does not count."""
        if self.program == "gh":
            fields = ",".join(each.encode_name for each in msgspec.structs.fields(_OnGitHub))
            listed = self._ask(list[_OnGitHub], "pr", "list", f"--head={branch}", "--state=all", f"--json={fields}")
            rows = [(r.number, r.url, r.state, r.head_ref_oid) for r in listed if not r.is_cross_repository]
        else:
            found = self._ask(list[_OnGitLab], "mr", "list", f"--source-branch={branch}", "--all", "--output=json")
            own = (r for r in found if r.source_project_id == r.target_project_id)
            rows = [(r.iid, r.web_url, r.state, r.sha or "") for r in own]
        every = (PullRequest(number, url, _STATES.get(state.lower(), "open"), at) for number, url, state, at in rows)
        return max(every, key=lambda each: (each.state == "open", each.number), default=None)

    def _open(self, commit: str, branch: str, base: str | None, title: str, body: str) -> PullRequest:
        if self.program == "gh":
            into = [f"--base={base}"] if base else []
            said = self._run("pr", "create", f"--head={branch}", *into, f"--title={title}", "--body-file=-", stdin=body)
        else:
            into = [f"--target-branch={base}"] if base else []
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


def _push_remote(checkout: Repository) -> str | None:
    """The remote that git's settings give the user's branch. A branch that tracks a local one has the remote `.`."""
    branch = checkout.branch().removeprefix("refs/heads/")
    keys = (f"branch.{branch}.pushRemote", "remote.pushDefault", f"branch.{branch}.remote")
    return next((name for key in keys if (name := checkout.git.maybe("config", key)) and name != "."), None)


def _fitted(body: str) -> str:
    """`body` cut to the host's limit. It ends in a line break, since to glab a bare `-` means an editor."""
    data = body.strip().replace("\0", "").encode(errors="replace")
    rest = "\n\n[Cut here. The rest is in the change's folder.]" if len(data) > _MAX_BODY_BYTES else ""
    return f"{data[:_MAX_BODY_BYTES].decode(errors='ignore')}{rest}\n"
