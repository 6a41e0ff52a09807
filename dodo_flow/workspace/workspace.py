"""Disposable checkouts, pooled outside the repository, in which agents and checks run.

flow never asks a workspace's own `.git` anything: an agent can commit there, or change its index and settings.
flow reads and resets the files through the user's repository and an index that the agent does not see.
"""

import itertools
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Event

from msgspec import Struct

from dodo_flow.base import mutex, process
from dodo_flow.base.secrets import redact
from dodo_flow.base.settings.shape import Settings
from dodo_flow.base.settings.workflow_language import as_list
from dodo_flow.base.user_folders import cache_folder
from dodo_flow.workspace import inventory, letter_case, secret_files
from dodo_flow.workspace.clone import Clone
from dodo_flow.workspace.git import GitError, Repository, require_version
from dodo_flow.workspace.index import Index
from dodo_flow.workspace.provided import learn_secrets
from dodo_flow.workspace.provisions import Provisioner
from dodo_flow.workspace.sandbox.sandbox import confine

# Checking out uses every core, and no setting of the user's lets an edit go unseen.
_INDEX_OPTIONS = ("checkout.workers=0", "core.checkStat=default", "core.trustctime=true")
_SEARCH_PATHS = ("PATH", "PYTHONPATH", "NODE_PATH", "VIRTUAL_ENV")
_PREPARATION_SECONDS = 30 * 60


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
        # The repository's own setting describes another folder, which may be on another disk.
        self._ignores_case = (slot / "WORK").exists()
        self._index = self._index_in(self._index_file)
        self._clone = Clone(repository, self.top / ".git")
        self._provisioner = Provisioner(repository, self._index, slot, settings, run=self._set_up, build=self._build)
        learn_secrets(repository, [*self._provisioner.copied, *self._provisioner.linked])
        self._captured: _Capture | None = None
        self._indexed = ""
        """The tree that the index holds, if this object put it there."""
        self._is_compiled = False
        self._failed_build: process.Finished | None = None
        self.loaded = ("", "")
        """The tree and the commit of the last load."""

    def load(self, tree: str, *, head: str, provision: bool = True, exact_setup: bool = False) -> None:
        """Hold exactly `tree`, staged on top of the commit `head`, and what is provided for that tree.

        Installed dependencies may be those of another tree with the same dependency files, unless `exact_setup`.
        Without `provision`, whatever is installed stays.
        """
        self._is_compiled, self.loaded = False, (tree, head)
        try:
            self._reset(tree, head, provision, exact_setup)
        except (GitError, FileNotFoundError, PermissionError):
            # Whatever was left here, or is gone from the cache, must not spoil this workspace for good.
            self._provisioner.forget()
            self._index_file.unlink(missing_ok=True)
            inventory.remove(self.top)
            self.top.mkdir()
            self._reset(tree, head, True, exact_setup)

    def compile(self) -> process.Finished | None:
        """Run `workspace.build`, once for each load. Returns the command that failed, if one did."""
        if not self._is_compiled:
            self._failed_build, self._is_compiled = self._build(), True
        return self._failed_build

    def stand_on(self, branch: str) -> None:
        """Until the next load, have git here see the repository's branches, and `branch` as the present one."""
        self._clone.stand_on(branch, self.loaded[1])

    def capture(self, *, also: Iterable[str] = ()) -> str:
        """The files as they are now, as a tree. `also` names project files to take even if git ignores them."""
        # In a copy of the index, so that the next load still finds these files changed and checks them out afresh.
        # A mode or a line ending that git did not record must not help a check to pass.
        shutil.copy2(self._index_file, self._captured_file)
        index = self._index_in(self._captured_file)
        forced = [self.repository.prefix + path for path in also]
        forced += letter_case.record_renames(index) if self._ignores_case else []
        changed = index.add_everything(unless=self._provisioner.paths, also=[*forced, *self._provisioner.new_files()])
        is_as_loaded = self._indexed and self._captured_file.read_bytes() == self._index_file.read_bytes()
        self._captured = _Capture(self.repository.tree_id(self._indexed) if is_as_loaded else index.tree(), changed)
        return self._captured.tree

    def ignored_outputs(self) -> list[str]:
        """The project paths of what was written since the load and that git ignores, with a folder as `folder/`."""
        found = self._index.untracked("--ignored", "--exclude-standard", beside=self._provisioner.paths)
        return [self.repository.to_project(path) + "/" * path.endswith("/") for path in found]

    def run(
        self,
        argv: Sequence[str],
        *,
        timeout: float,
        cwd: Path | None = None,
        network: bool = False,
        variables: Mapping[str, str] | None = None,
    ) -> process.Finished:
        """Run a command here, in the sandbox if there is one, with `variables` laid over the environment."""
        cwd, self._captured = cwd or self.root, None
        argv, env = confine(
            argv,
            self.environment | dict(variables or {}),
            settings=self._settings,
            top=self.top,
            cwd=cwd,
            readable=self.readable,
            network=network,
            variables=list(variables or {}),
        )
        finished = process.supervise(argv, cwd=cwd, env=env, timeout=timeout, cancel=self._cancel)
        finished.stdout, finished.stderr = redact(finished.stdout), redact(finished.stderr)
        return finished

    @property
    def scratch(self) -> Path:
        """A folder for commands to read and write, which no diff or test runner sees, and which a load empties."""
        folder = self._clone.git_dir / "scratch"
        folder.mkdir(exist_ok=True)
        return folder

    @property
    def repeats_setup(self) -> bool:
        """Whether set-up has compiled something, and so must run again whenever the code differs."""
        return self._provisioner.has_compiled

    @property
    def provisioned(self) -> list[Path]:
        return [self.top / path for path in self._provisioner.paths]

    @property
    def linked(self) -> list[Path]:
        """Where the links lead, by the settings: an agent can turn the links themselves."""
        return [(self.repository.checkout.top / path).resolve() for path in self._provisioner.linked]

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
        # cargo goes by file times, so in a shared folder it would run what it had compiled from another tree.
        # uv would install the workspace in the user's own environment.
        for name in ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "UV_PROJECT_ENVIRONMENT"):
            if os.path.isabs(environment.get(name, "")):
                del environment[name]
        folders = (self.root, *self.root.parents[: self.repository.prefix.count("/")])
        if venv := next((each / ".venv" for each in folders if (each / ".venv/bin").is_dir()), None):
            environment["VIRTUAL_ENV"] = str(venv)
            environment["PATH"] = f"{venv / 'bin'}{os.pathsep}{environment.get('PATH', os.defpath)}"
        return environment

    def _index_in(self, file: Path) -> Index:
        return Index.private(
            self.repository, file, self.top, (*_INDEX_OPTIONS, f"core.ignoreCase={self._ignores_case}")
        )

    def _reset(self, tree: str, head: str, provision: bool, exact_setup: bool = False) -> None:
        self._indexed = ""
        self._check_out(tree)
        self._indexed = tree
        self._clone.make(head, self._index_file)
        if self._ignores_case:
            letter_case.undo_renames(self._index)
        if provision and self._provisioner.provide(exactly=exact_setup):
            self._reset(tree, head, provision=False)
        else:
            self._index.clean(keeping=self._provisioner.paths)
            self._provisioner.restore()
            secret_files.learn_from(self.top, self._provisioner.made_for_secrets())

    def _set_up(self, command: str) -> process.Finished:
        return self.run(["sh", "-c", command], timeout=_PREPARATION_SECONDS, network=True)

    def _build(self) -> process.Finished | None:
        commands = as_list(self._settings.workspace.build)
        runs = (self.run(["sh", "-c", command], timeout=_PREPARATION_SECONDS) for command in commands)
        return next((done for done in runs if done.exit_code or done.overrun), None)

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


def pool_folder(repository: Repository) -> Path:
    return cache_folder(repository.checkout.git_dir / repository.prefix) / "workspaces"


@contextmanager
def borrowed(
    repository: Repository, settings: Settings, cancel: Event, prefer: Sequence[str] = ()
) -> Iterator[Workspace]:
    """The first workspace that no thread or process is using, of the folders to `prefer` and then of the whole pool."""
    pool = pool_folder(repository)
    pool.mkdir(parents=True, exist_ok=True, mode=0o700)
    preferred = (each.name for folder in prefer for each in Path(folder).parents if each.parent == pool.resolve())
    with ExitStack() as stack:
        for number in itertools.chain(preferred, map(str, itertools.count())):
            try:
                stack.enter_context(mutex.held(pool / f"{number}.lock", wait=False))
            except BlockingIOError:
                continue
            stack.enter_context(repository.batches.kept())
            yield Workspace(repository, pool.resolve() / number, settings, cancel)
            return
