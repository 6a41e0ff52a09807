"""The user's repository. Paths here are as git gives them: relative to the repository's top."""

import copy
import os
import posixpath
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache, cached_property
from itertools import accumulate, count
from pathlib import Path
from subprocess import Popen

from msgspec import Struct

from dodo_flow.base import process
from dodo_flow.base.errors import FlowError, UsageError
from dodo_flow.base.layout import is_repository
from dodo_flow.workspace.plumbing import objects
from dodo_flow.workspace.plumbing.batches import Batches

SYMLINK, EXECUTABLE, REGULAR, SUBMODULE, FOLDER = "120000", "100755", "100644", "160000", "040000"
MADE_FOR = "flow-checkout"
"""In the git folder of a worktree that flow made: the path of the user's own project."""

OLDEST_GIT = (2, 34)
"""Before it, `apply --3way` cannot work in an index alone, or fails on binary files."""

# Settings for people, which would change what flow reads or stop it from storing its own files.
_SETTINGS = (
    "color.ui=false",
    "core.safecrlf=false",
    "i18n.commitEncoding=UTF-8",
    "i18n.logOutputEncoding=UTF-8",
    "log.showSignature=false",
)
# These change what an argument means. Magit, for one, has hooks run with GIT_LITERAL_PATHSPECS.
_MISLEADING_VARIABLES = {
    "GIT_CONFIG",
    "GIT_DIFF_OPTS",
    *(f"GIT_{kind}_PATHSPECS" for kind in ("GLOB", "ICASE", "LITERAL", "NOGLOB")),
}
_EVERY_PATH = ("--no-renames", "--ignore-submodules=none")
_MOST_PATHSPECS = 200
_COMMITS_BEFORE_PACKING = 40
_OPERATIONS = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}
_IN_REFTABLE = ("CHERRY_PICK_HEAD", "REVERT_HEAD")


class GitError(FlowError):
    def __init__(self, command: str, stderr: str, status: int) -> None:
        # Later lines may end in a command to copy, which must get no full stop.
        first, *rest = stderr.strip().split("\n")
        super().__init__(f"git {command} failed: {first}", "\n".join(["Mend that, then try again.", *rest]))
        self.stderr = stderr
        self.status = status


class GitProgram:
    """Runs git in one folder, with one environment."""

    def __init__(self, cwd: Path, env: Mapping[str, str] | None = None, options: Iterable[str] = ()) -> None:
        self.cwd = cwd
        usual = {
            name: value for name, value in process.child_environment().items() if name not in _MISLEADING_VARIABLES
        }
        # Without GIT_OPTIONAL_LOCKS, even `git status` writes the index and can get in the user's way.
        self.env = usual | {"GIT_OPTIONAL_LOCKS": "0"} | dict(env or {})
        self._options = [word for option in (*_SETTINGS, *options) for word in ("-c", option)]

    def __call__(self, *arguments: str, stdin: bytes = b"", terminal: bool = False) -> bytes:
        argv = ["git", *self._options, *arguments]
        done = process.capture(argv, cwd=self.cwd, env=self.env, stdin=stdin, terminal=terminal)
        if done.returncode:
            raise GitError(arguments[0], done.stderr.decode(errors="replace"), done.returncode)
        return done.stdout

    def start(self, *arguments: str) -> Popen[bytes]:
        return process.start(["git", *self._options, *arguments], cwd=self.cwd, env=self.env)

    def with_option(self, option: str) -> "GitProgram":
        other = copy.copy(self)
        other._options = [*self._options, "-c", option]
        return other

    def line(self, *arguments: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self(*arguments, stdin=stdin)).removesuffix("\n")

    def fields(self, *arguments: str) -> list[str]:
        """Run a command that was given `-z`, and return the fields of its output."""
        return os.fsdecode(self(*arguments)).split("\0")[:-1]

    def maybe(self, *arguments: str) -> str | None:
        """Run a command and return its output, or None if it fails. For questions that git answers by exit status."""
        try:
            return self.line(*arguments)
        except GitError:
            return None


@cache
def version() -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", GitProgram(Path("/")).line("version"))[:2]))


def require_version(least: tuple[int, int] = OLDEST_GIT) -> None:
    if version() < least:
        raise UsageError("git {}.{} is too old".format(*version()), "Install git {}.{} or later.".format(*least))


class Difference(Struct, frozen=True):
    """One path in two trees. An entry is `mode id`, or "" where the path is absent."""

    path: str
    before: str
    after: str


class Repository:
    def __init__(self, top: Path, git_dir: Path, common_dir: Path, prefix: str) -> None:
        self.top = top
        self.git_dir = git_dir
        self.common_dir = common_dir
        self.prefix = prefix
        self.git = GitProgram(top)
        self.recent_patches: deque[tuple[str, bytes, str]] = deque(maxlen=16)
        """Most patches are applied to the very tree that they came from, where the result is known."""
        self.batches = Batches(self.git)
        self._branches: dict[bytes, str] = {}
        self._commits_made = count(1)

    @classmethod
    def around(cls, root: Path) -> "Repository | None":
        if not any(map(is_repository, (root, *root.parents))):
            return None
        places = ("--show-toplevel", "--git-dir", "--git-common-dir", "--show-prefix")
        lines = GitProgram(root).line("rev-parse", "--path-format=absolute", *places).split("\n")
        if len(lines) != len(places):
            require_version()  # An option that git does not know, it prints.
            raise UsageError(f"The path {str(root)!r} has a line break in it", "Rename that folder.")
        top, git_dir, common_dir, prefix = lines
        return cls(Path(top), Path(git_dir), Path(common_dir), prefix)

    @cached_property
    def checkout(self) -> "Repository":
        """The user's own checkout, which has what git does not track: hooks, installed packages, local settings."""
        marker = self.git_dir / MADE_FOR
        root = Path(os.fsdecode(marker.read_bytes())) if marker.exists() else None
        return (root and root.is_dir() and Repository.around(root)) or self

    @cached_property
    def hooks(self) -> Path:
        """The hooks' folder, which `core.hooksPath` may name, and which need not exist."""
        return Path(self.checkout.git.line("rev-parse", "--path-format=absolute", "--git-path", "hooks"))

    def to_project(self, path: str) -> str:
        """`path` relative to the project's root, which may be below the top."""
        return posixpath.relpath(f"/{path}", f"/{self.prefix}")

    def head(self) -> str:
        if commit := self._object("HEAD^{commit}"):
            return commit.id
        raise UsageError("This repository has no commit yet", "Run: git add -A && git commit -m Start")

    def branch(self) -> str:
        """The ref that a commit would move: `refs/heads/...`, or `HEAD` when detached."""
        # git is asked again only when the file differs. With reftable, the file is always the same.
        written = (self.git_dir / "HEAD").read_bytes()
        if known := self._branches.get(written):
            return known
        branch = self.git.maybe("symbolic-ref", "--quiet", "HEAD") or "HEAD"
        if written == os.fsencode(f"ref: {branch}\n"):
            self._branches[written] = branch
        return branch

    def identity(self) -> str:
        idents = [self.git.maybe("var", name) for name in ("GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT")]
        if idents[0] and idents[1]:
            return idents[0].rsplit(" ", 2)[0]
        fix = 'Run: git config --global user.name "Your Name" && git config --global user.email you@example.com'
        raise UsageError("git does not know who you are, so flow cannot commit", fix)

    def operation(self) -> str | None:
        """The merge, rebase or the like that is under way."""
        has_reftable = (self.git_dir / "reftable").is_dir()
        for marker, name in _OPERATIONS.items():
            is_ref = has_reftable and marker in _IN_REFTABLE
            if (
                self.git.maybe("rev-parse", "--quiet", "--verify", marker)
                if is_ref
                else (self.git_dir / marker).exists()
            ):
                return name
        return None

    def uncommitted(self, near: Collection[str] = ()) -> list[str]:
        """Paths with staged, unstaged or untracked work. Given `near`, git need look only at and below those."""
        options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all")
        return [entry[3:] for entry in self.git.fields("status", *options, "--", *at_least(near))]

    def differences(self, old: str, new: str) -> list[Difference]:
        """What `diff-tree -r --no-renames` lists, for two trees or commits."""
        with self.batches.kept():
            return sorted(self._differing("", self.folder(old), self.folder(new)), key=lambda each: each.path)

    def patch(self, old: str, new: str) -> bytes:
        """The binary patch between two trees, which are given by their ids."""
        if old == new:
            return b""
        for known_old, patch, known_new in list(self.recent_patches):
            if (known_old, known_new) == (old, new):
                return patch
        patch = self.git("diff-tree", "-r", "--patch", "--binary", "--full-index", *_EVERY_PATH, old, new)
        self.recent_patches.append((old, patch, new))
        return patch

    def packed(self, tree: str, *, beyond: str) -> bytes:
        """A pack, for `git unpack-objects`, of the objects of `tree` that the commit `beyond` lacks."""
        revisions = f"{tree}^{{tree}}\n^{beyond}^{{tree}}\n"
        return self.git("pack-objects", "--quiet", "--revs", "--stdout", stdin=revisions.encode())

    def tree_id(self, tree: str) -> str:
        return self._required(f"{tree}^{{tree}}").id

    def folder(self, tree: str) -> Mapping[str, str]:
        """The entries directly in a tree or a commit, by name."""
        return objects.entries_of(self._required(f"{tree}^{{tree}}"))

    def inside(self, entry: str) -> Mapping[str, str]:
        """The entries directly in a folder's entry. Any other entry has none."""
        return self.folder(entry.split()[1]) if entry.startswith(FOLDER) else {}

    def make_folder(self, entries: Mapping[str, str]) -> str:
        """Write a tree, and return its id."""
        # A partial clone lacks the files that were never checked out.
        command = ("mktree", "-z", "--batch", "--missing")
        return self.batches.ask(command, objects.tree_request(entries), objects.whole_line)

    def tree_entries(self, tree: str, paths: Iterable[str]) -> dict[str, str]:
        """The entry of each file at or below `paths`, sorted."""
        found, folders = {}, []
        with self.batches.kept():
            top = f"{FOLDER} {self.tree_id(tree)}"
            inside = cache(self.inside)
            for path in map(posixpath.normpath, paths):
                entry = top
                for name in path.split("/") if path != "." else ():
                    entry = inside(entry).get(name, "")
                if entry.startswith(FOLDER):
                    folders.append(path)
                elif entry:
                    found[path] = entry
        return dict(sorted((found | self.files_below(tree, folders)).items()))

    def files_below(self, tree: str, folders: Collection[str]) -> dict[str, str]:
        """The entry of each file at any depth in these folders, which git lists faster than it can be asked."""
        rows = self.git.fields("ls-tree", "-z", "-r", tree, "--", *literal(folders)) if folders else []
        return {path: " ".join(entry.split()[::2]) for entry, path in (row.split("\t", 1) for row in rows)}

    def blob(self, entry: str) -> bytes | None:
        return self._required(f"{entry.split()[1]}^{{blob}}").data if entry else None

    def as_checked_out(self, path: str, entry: str) -> bytes | None:
        """A blob after line-ending conversion and smudge filters, as a checkout would write it."""
        if not entry or entry.startswith(SYMLINK):
            return self.blob(entry)
        return self.git("cat-file", "--filters", f"--path={path}", entry.split()[1])

    def store(self, data: bytes | None, *, mode: str = REGULAR, path: str | None = None) -> str:
        """Write a blob and return its entry. With `path`, the data is converted as `git add` would."""
        if data is None:
            return ""
        conversion = f"--path={path}" if path and mode != SYMLINK else "--no-filters"
        return f"{mode} {self.git.line('hash-object', '-w', '--stdin', conversion, stdin=data)}"

    def create_commit(self, tree: str, parent: str, message: str, *, merging: str | None = None) -> str:
        # commit-tree ignores commit.gpgSign, and signing may ask for a passphrase.
        signed = self._setting("commit.gpgSign", "bool", "false") == "true"
        arguments = [
            "commit-tree",
            *(["-S"] if signed else []),
            "-p",
            parent,
            *(["-p", merging] if merging else []),
            tree,
        ]
        if next(self._commits_made) % _COMMITS_BEFORE_PACKING == 0:
            self._pack_loose_objects()
        return self.git(*arguments, stdin=message.encode(), terminal=signed).decode().strip()

    def commits_touching(self, paths: Iterable[str], limit: int) -> list[str]:
        return (self.git.maybe("rev-list", f"--max-count={limit}", "HEAD", "--", *literal(paths)) or "").split()

    def _object(self, name: str) -> objects.GitObject | None:
        if "\n" in name:  # That would be two questions.
            return None
        return self.batches.ask(("cat-file", "--batch"), os.fsencode(f"{name}\n"), objects.read_object)

    def _required(self, name: str) -> objects.GitObject:
        if found := self._object(name):
            return found
        raise GitError("cat-file", f"the repository has no {name}", 128)

    def _differing(self, prefix: str, old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[Difference]:
        for name in {name for name, _ in old.items() ^ new.items()}:
            entries = old.get(name, ""), new.get(name, "")
            yield from self._differing(f"{prefix}{name}/", *map(self.inside, entries))
            if any(files := ["" if entry.startswith(FOLDER) else entry for entry in entries]):
                yield Difference(prefix + name, *files)

    def _setting(self, name: str, kind: str, default: str) -> str:
        return self.batches.once("config", f"--type={kind}", f"--default={default}", "--get", name).decode().strip()

    def _pack_loose_objects(self) -> None:
        """The housekeeping that `git commit` starts. Each task's commit has a whole new lock, which packs to little."""
        if self._setting("gc.auto", "int", "1") != "0" and self._setting("maintenance.auto", "bool", "true") == "true":
            # A version of a file is most like the next in size, so a wider search would only cost time.
            self.git.with_option("pack.window=2").maybe("maintenance", "run", "--quiet", "--task=loose-objects")
            self.git.maybe("prune-packed", "--quiet")


def literal(paths: Iterable[str]) -> list[str]:
    return [f":(literal){path}" for path in paths]


def at_least(paths: Collection[str]) -> list[str]:
    """Pathspecs for `paths`, or none if they are many: git tries each on each file, and a command line has a limit."""
    return literal(paths) if len(paths) <= _MOST_PATHSPECS else []


def folders_above(path: str) -> list[str]:
    return list(accumulate(path.split("/")[:-1], posixpath.join))


def is_within(path: str, places: Collection[str]) -> bool:
    return any(each in places for each in (path, *folders_above(path)))


def outermost(paths: Collection[str]) -> set[str]:
    every = set(paths)
    return {path for path in every if every.isdisjoint(folders_above(path))}
