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

from msgspec import Struct

from dodo_flow.base import mutex, process
from dodo_flow.base.secrets import redact
from dodo_flow.base.settings import Settings
from dodo_flow.base.user_folders import cache_folder
from dodo_flow.workspace import inventory
from dodo_flow.workspace.git import GitError, Repository, require_version
from dodo_flow.workspace.index import Index, excluding
from dodo_flow.workspace.provisions import Provisioner
from dodo_flow.workspace.sandbox import confine

# Hooks such as secret scanners keep their rules in the repository's settings, so a workspace gets those too,
# less whatever leads to a remote or describes the user's own checkout.
_WITHHELD_SETTINGS = re.compile(
    r"(remote|branch|submodule|url|credential|https?|include|includeif|index|lfs|sendemail|github)\."
    r"|core\.(bare|worktree|hookspath|sparse|fsmonitor|splitindex|sshcommand)|extensions\.(?!objectformat)"
)
# Checking out uses every core, and no setting of the user's lets an edit go unseen.
_INDEX_OPTIONS = ("checkout.workers=0", "core.checkStat=default", "core.trustctime=true")
_SEARCH_PATHS = ("PATH", "PYTHONPATH", "NODE_PATH", "VIRTUAL_ENV")


class _Capture(Struct):
    tree: str
    changed: list[str]


class Workspace:
    def __init__(self, repository: Repository, slot: Path, settings: Settings, cancel: Event) -> None:
        require_version()
        self.repository = repository
        self.top = slot / "work" / repository.top.name
        self.root = self.top / repository.prefix
        self.top.mkdir(parents=True, exist_ok=True)
        self._settings = settings
        self._cancel = cancel
        # The slot is ours alone, so a lock on an index was left by a process that died.
        for lock in slot.glob("*index.lock"):
            lock.unlink()
        self._index_file, self._captured_file = slot / "index", slot / "captured-index"
        self._index = Index.private(repository, self._index_file, self.top, _INDEX_OPTIONS)
        self._provisioner = Provisioner(self, self._index, slot, settings.workspace)
        self._captured: _Capture | None = None

    def load(self, tree: str, *, head: str, provision: bool = True) -> None:
        """Hold exactly `tree`, staged on top of the commit `head`, and what was provisioned."""
        try:
            self._reset(tree, head, provision)
        except (GitError, FileNotFoundError, PermissionError):
            # Whatever was left here, or is gone from the cache, must not spoil this workspace for good.
            self._provisioner.forget()
            self._index_file.unlink(missing_ok=True)
            inventory.remove(self.top)
            self.top.mkdir()
            self._reset(tree, head, provision=True)

    def capture(self, *, also: Iterable[str] = ()) -> str:
        """The files as they are now, as a tree. `also` names project files to take even if git ignores them."""
        # In a copy of the index, so that the next load still finds these files changed and checks them out afresh.
        # A mode or a line ending that git did not record must not help a check to pass.
        shutil.copy2(self._index_file, self._captured_file)
        index = Index.private(self.repository, self._captured_file, self.top, _INDEX_OPTIONS)
        forced = [self.repository.prefix + path for path in also]
        changed = index.add_everything(unless=self._provisioner.paths, also=[*forced, *self._provisioner.new_files()])
        self._captured = _Capture(index.tree(), changed)
        return self._captured.tree

    def run(
        self, argv: Sequence[str], *, timeout: float, cwd: Path | None = None, network: bool = False
    ) -> process.Finished:
        cwd, self._captured = cwd or self.root, None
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
        return [(self.repository.checkout.top / path).resolve() for path in self._provisioner.links]

    @property
    def readable(self) -> list[Path]:
        """What is used from outside the workspace, for a sandbox to let through."""
        return [path for path in (*self._object_folders(), *self._hook_files(), *self.linked) if path.exists()]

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

    def _reset(self, tree: str, head: str, provision: bool) -> None:
        self._check_out(tree)
        self._make_clone(head)
        if provision and self._provisioner.is_outdated():
            self._provisioner.provide()
            self._reset(tree, head, provision=False)
        else:
            self._index.git("clean", "-ffdxq", *excluding(self._provisioner.paths))
            self._provisioner.restore()

    def _check_out(self, tree: str) -> None:
        captured, self._captured = self._captured, None
        if captured is None or captured.tree != tree:
            self._index.git("read-tree", "--reset", "-u", tree)
            return
        # Every file was looked at a moment ago, and nothing has run since.
        for path in captured.changed:
            inventory.remove(self.top / path)
        self._captured_file.replace(self._index_file)
        self._index.check_out(captured.changed)

    def _object_folders(self) -> list[Path]:
        """A repository that was cloned with `--reference` borrows objects itself."""
        folders = [self.repository.common_dir / "objects"]
        for folder in folders:
            if (alternates := folder / "info/alternates").exists():
                named = ((folder / line).resolve() for line in os.fsdecode(alternates.read_bytes()).splitlines())
                folders += [each for each in named if each not in folders]
        return folders

    def _hook_files(self) -> list[Path]:
        """husky's hooks, in `.husky/_`, pass in silence if they cannot see the user's scripts in the folder above."""
        folder = self.repository.hooks
        if not folder.is_dir():
            return []
        targets = (hook.resolve() for hook in folder.iterdir() if hook.is_symlink() and hook.is_file())
        return [folder.parent if folder.name == "_" else folder, *targets]

    def _own(self, entry: str, *, only_if_present: bool) -> str:
        if not os.path.isabs(entry) or not Path(entry).resolve().is_relative_to(self.repository.checkout.top):
            return entry
        own = self.top / Path(entry).resolve().relative_to(self.repository.checkout.top)
        return entry if only_if_present and not own.exists() else str(own)

    def _make_clone(self, head: str) -> None:
        """What `git clone --shared` would make, with no remote and no branch. See gitrepository-layout(5)."""
        git_dir = self.top / ".git"
        inventory.remove(git_dir)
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
