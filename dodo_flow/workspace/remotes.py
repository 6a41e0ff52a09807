"""Which remote a branch is pushed to, and which one its pull request goes to. In a fork, the two differ."""

import re
from typing import NamedTuple

from dodo_flow.base.errors import UsageError
from dodo_flow.workspace.git import Repository

_URL = re.compile(r"(?:\w+://(?:[^/@]*@)?([^/:]*)(?::\d*)?|(?:[^/@]*@)?([^/:]+):)?/*(.*?)(?:\.git)?/*", re.DOTALL)
_PREFERRED = {"gh": ("upstream", "github", "origin"), "glab": ("upstream", "gitlab", "origin")}
"""The order in which each program picks among remotes, where the user has set no default."""


class Remote(NamedTuple):
    name: str
    host: str
    """Empty for a folder on this machine."""
    path: str
    """`owner/repository`."""

    @classmethod
    def named(cls, repository: Repository, name: str, *options: str) -> "Remote":
        found = _URL.fullmatch(repository.git.line("remote", "get-url", *options, "--", name))
        assert found
        return cls(name, (found[1] or found[2] or "").lower(), found[3])

    @property
    def owner(self) -> str:
        return self.path.rpartition("/")[0]


def push_remote(repository: Repository) -> Remote:
    """The remote that git's settings give the user's branch. A branch that tracks a local one has the remote `.`."""
    names, checkout = repository.git.line("remote").split(), repository.checkout
    branch = checkout.branch().removeprefix("refs/heads/")
    keys = (f"branch.{branch}.pushRemote", "remote.pushDefault", f"branch.{branch}.remote")
    usual = names[0] if len(names) == 1 else "origin"
    name = next((name for key in keys if (name := checkout.git.maybe("config", key)) and name != "."), usual)
    if name not in names:
        raise UsageError(f"There is no remote '{name}'", f"Run: git remote add {name} URL")
    return Remote.named(repository, name)


def pull_remote(repository: Repository) -> Remote:
    """The remote that the user's branch tracks, or else the one that it is pushed to."""
    checkout = repository.checkout
    name = checkout.git.maybe("config", f"branch.{checkout.branch().removeprefix('refs/heads/')}.remote") or ""
    return Remote.named(repository, name) if name in repository.git.line("remote").split() else push_remote(repository)


def base_remote(repository: Repository, pushed_to: Remote, program: str) -> Remote:
    """The remote in which `program` opens pull requests: its `repo set-default`, or else its first choice."""
    every = (Remote.named(repository, name) for name in repository.git.line("remote").split())
    remotes = {each.name: each for each in every if each.host == pushed_to.host}
    for remote in remotes.values():
        chosen = repository.git.maybe("config", f"remote.{remote.name}.{program}-resolved") or ""
        if chosen == "base":
            return remote
        if program == "gh" and chosen:
            if found := [each for each in remotes.values() if f"/{chosen}".lower().endswith(f"/{each.path}".lower())]:
                return found[0]
            raise UsageError(f"Pull requests go to {chosen}, which is no remote", "Run: git remote add upstream URL")
    return next((remotes[name] for name in _PREFERRED[program] if name in remotes), pushed_to)
