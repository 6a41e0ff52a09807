"""Disposable checkouts, pooled outside the repository, in which agents and checks run.

flow never asks a workspace's own `.git` anything: an agent can commit there, or change its index and settings.
flow reads and resets the files through the user's repository and an index that the agent does not see.
"""

import itertools
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from threading import Event

from dodo_flow.base import mutex, process
from dodo_flow.base.files import cache_folder
from dodo_flow.base.secrets import redact
from dodo_flow.base.settings import Settings
from dodo_flow.workspace.git import Repository
from dodo_flow.workspace.index import Index, excluding
from dodo_flow.workspace.provisions import Provisioner
from dodo_flow.workspace.sandbox import confine

# Hooks such as secret scanners keep their rules in the repository's settings, so a workspace gets those too,
# less whatever leads to a remote or describes the user's own checkout.
_WITHHELD_SETTINGS = re.compile(
    r"(remote|branch|submodule|url|credential|https?|include|includeif|index|lfs|sendemail|github)\."
    r"|core\.(bare|worktree|hookspath|sparse|fsmonitor|splitindex|sshcommand)|extensions\.(?!objectformat)"
)
_SEARCH_PATHS = ("PATH", "PYTHONPATH", "NODE_PATH", "VIRTUAL_ENV")


class Workspace:
    def __init__(self, repository: Repository, slot: Path, settings: Settings, cancel: Event) -> None:
        self.repository = repository
        self.top = slot / "work" / repository.top.name
        self.root = self.top / repository.prefix
        self.top.mkdir(parents=True, exist_ok=True)
        self._settings = settings
        self._cancel = cancel
        self._index_file = slot / "index"
        # The slot is ours alone, so a lock on its index was left by a process that died.
        (slot / "index.lock").unlink(missing_ok=True)
        self._index = Index.private(repository, self._index_file, self.top)
        self._provisioner = Provisioner(self, self._index, slot / "provisions.json", settings.workspace)

    def load(self, tree: str, *, head: str, provision: bool = True) -> None:
        """Hold exactly `tree`, staged on top of the commit `head`, and what was provisioned."""
        self._index.git("read-tree", "--reset", "-u", tree)
        self._make_clone(head)
        self._index.git("clean", "-ffdxq", *excluding(self._provisioner.paths))
        if provision and self._provisioner.refresh():
            self.load(tree, head=head, provision=False)

    def capture(self, *, also: Iterable[str] = ()) -> str:
        """The files as they are now, as a tree. `also` names project files to take even if git ignores them."""
        forced = [self.repository.prefix + path for path in also]
        self._index.add_everything(unless=self._provisioner.paths, also=forced)
        return self._index.tree()

    def run(
        self, argv: Sequence[str], *, timeout: float, cwd: Path | None = None, network: bool = False
    ) -> process.Finished:
        cwd = cwd or self.root
        argv, env = confine(
            argv,
            self.environment,
            settings=self._settings,
            top=self.top,
            cwd=cwd,
            readable=self.readable,
            network=network,
        )
        finished = process.supervise(argv, cwd=cwd, env=env, timeout=timeout, cancel=self._cancel)
        finished.stdout, finished.stderr = redact(finished.stdout), redact(finished.stderr)
        return finished

    @property
    def provisioned(self) -> list[Path]:
        return [self.top / path for path in self._provisioner.paths]

    @property
    def linked(self) -> list[Path]:
        """Where the links lead, by the settings: an agent can turn the links themselves."""
        checkout = self.repository.top / self.repository.prefix
        return [(checkout / path.strip("/")).resolve() for path in self._settings.workspace.link]

    @property
    def readable(self) -> list[Path]:
        """What is used from outside the workspace, for a sandbox to let through."""
        return [path for path in (self.repository.common_dir / "objects", self.hooks, *self.linked) if path.exists()]

    @cached_property
    def hooks(self) -> Path:
        return Path(self.repository.checkout.git.line("rev-parse", "--path-format=absolute", "--git-path", "hooks"))

    @property
    def environment(self) -> dict[str, str]:
        """The user's environment, with search paths into their checkout turned to the workspace."""
        # Bytecode would show in the diff of a project that does not ignore it.
        environment = process.child_environment() | {"PYTHONDONTWRITEBYTECODE": "1"}
        for name in filter(environment.__contains__, _SEARCH_PATHS):
            entries = environment[name].split(os.pathsep)
            environment[name] = os.pathsep.join(self._own(entry, only_if_present=name == "PATH") for entry in entries)
        if (self.root / ".venv/bin").is_dir():
            environment["VIRTUAL_ENV"] = str(self.root / ".venv")
            environment["PATH"] = f"{self.root / '.venv/bin'}{os.pathsep}{environment.get('PATH', os.defpath)}"
        return environment

    def _own(self, entry: str, *, only_if_present: bool) -> str:
        if not os.path.isabs(entry) or not Path(entry).resolve().is_relative_to(self.repository.checkout.top):
            return entry
        own = self.top / Path(entry).resolve().relative_to(self.repository.checkout.top)
        return entry if only_if_present and not own.exists() else str(own)

    def _make_clone(self, head: str) -> None:
        """What `git clone --shared` would make, with no remote and no branch. See gitrepository-layout(5)."""
        git_dir = self.top / ".git"
        if git_dir.is_dir() and not git_dir.is_symlink():
            shutil.rmtree(git_dir)
        git_dir.unlink(missing_ok=True)
        (git_dir / "objects/info").mkdir(parents=True)
        (git_dir / "refs").mkdir()
        (git_dir / "objects/info/alternates").write_bytes(os.fsencode(self.repository.common_dir / "objects") + b"\n")
        (git_dir / "config").write_bytes(self._clone_settings)
        (git_dir / "HEAD").write_text(f"{head}\n")
        shutil.copy2(self._index_file, git_dir / "index")
        if (self.repository.common_dir / "shallow").exists():
            shutil.copyfile(self.repository.common_dir / "shallow", git_dir / "shallow")

    @cached_property
    def _clone_settings(self) -> bytes:
        lines = []
        for setting in self.repository.git.fields("config", "--local", "--includes", "--list", "-z"):
            key, has_value, value = setting.partition("\n")
            if not _WITHHELD_SETTINGS.match(key):
                section, _, rest = key.partition(".")
                subsection, _, name = rest.rpartition(".")
                header = f"{section} {_quoted(subsection)}" if subsection else section
                lines.append(f"[{header}]\n{name} = {_quoted(value) if has_value else 'true'}\n")
        return os.fsencode("".join(lines))


def _quoted(value: str) -> str:
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def pool_folder(repository: Repository) -> Path:
    return cache_folder(repository.checkout.git_dir / repository.prefix) / "workspaces"


@contextmanager
def borrowed(repository: Repository, settings: Settings, cancel: Event) -> Iterator[Workspace]:
    """The first workspace of the pool that no thread or process is using."""
    pool = pool_folder(repository)
    pool.mkdir(parents=True, exist_ok=True, mode=0o700)
    with ExitStack() as stack:
        for number in itertools.count():
            try:
                stack.enter_context(mutex.held(pool / f"{number}.lock", wait=False))
            except BlockingIOError:
                continue
            yield Workspace(repository, pool.resolve() / str(number), settings, cancel)
            return
