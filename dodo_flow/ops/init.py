"""Writing a first settings file, from what is on this machine and in this project."""

import json
import re
import shutil
from pathlib import Path

from msgspec import Struct

from dodo_flow.base.errors import UsageError
from dodo_flow.base.files import write_atomically
from dodo_flow.base.layout import find_project
from dodo_flow.base.settings.agents import KNOWN_PROGRAMS
from dodo_flow.base.settings.shape import SETTINGS_FILE, SETTINGS_VERSION
from dodo_flow.base.tree import Checkout, Tree
from dodo_flow.base.user_folders import user_settings_file


class Tests(Struct):
    """How a project is tested, and what a fresh checkout needs first."""

    command: str
    setup: str | None = None


# The first whose file matches is offered. A Makefile comes first, since it wraps whatever else is there.
_SIGNS = (
    ("Makefile", r"^test *:(?!=)", Tests("make test")),
    ("justfile", r"^test\b.*:", Tests("just test")),
    ("Cargo.toml", "", Tests("cargo test")),
    ("go.mod", "", Tests("go test ./...")),
    ("uv.lock", r'^name = "pytest"', Tests("uv run pytest -q", "uv sync")),
    ("poetry.lock", r'^name = "pytest"', Tests("poetry run pytest -q", "poetry install")),
    ("pytest.ini", "", Tests("python3 -m pytest -q")),
    ("conftest.py", "", Tests("python3 -m pytest -q")),
    ("tests/conftest.py", "", Tests("python3 -m pytest -q")),
    ("pyproject.toml", r"\bpytest\b", Tests("python3 -m pytest -q")),
    ("requirements.txt", r"^pytest\b", Tests("python3 -m pytest -q")),
    ("gradlew", "", Tests("./gradlew test")),
    ("pom.xml", "", Tests("mvn -q test")),
    ("mix.exs", "", Tests("mix test", "mix deps.get")),
    (".rspec", "", Tests("bundle exec rspec", "bundle install")),
)
_NO_AGENT = re.compile(rb"(?m)^# agents:(\r?\n)#   default: \{use: \w+\}")
_NODE_TEST_SCRIPT = r'"test"\s*:\s*"(?!echo )'
_PREPARE_THAT_COMPILES = rb'"prepare"\s*:\s*"[^"]*\b(build|compile|tsc|tsup|tshy|rollup|babel|unbuild)\b'
_NODE_LOCKS = {
    "pnpm-lock.yaml": Tests("pnpm test", "pnpm install --frozen-lockfile"),
    "yarn.lock": Tests("yarn test", "yarn install"),
    "bun.lock": Tests("bun run test", "bun install --frozen-lockfile"),
    "package-lock.json": Tests("npm test", "npm ci"),
}


def settings_path(*, user: bool) -> Path:
    return user_settings_file() if user else find_project() / SETTINGS_FILE


def agents_on_path() -> list[str]:
    """Only looks: running one could start a login or an update."""
    return [name for name in KNOWN_PROGRAMS if shutil.which(name)]


def tests_of(root: Path) -> Tests | None:
    tree = Checkout(root)
    signs = [_SIGNS[0], ("package.json", _NODE_TEST_SCRIPT, _node_tests(tree)), *_SIGNS[1:]]
    for file, pattern, tests in signs:
        content = tree.read(file)
        if content is not None and re.search(pattern.encode(), content, re.MULTILINE):
            return tests
    return None


def write_settings(path: Path, *, agent: str | None, tests: Tests | None, user: bool) -> None:
    """With no `agent`, the file names none, so that it does not override the user's own choice."""
    if path.exists() or path.is_symlink():
        raise _exists(path)
    chosen = "" if agent else "# "
    lines = [
        "# `flow config` shows every setting, and `flow config --schema` prints a schema for editors.",
        f"version: {SETTINGS_VERSION}",
        "",
        f"# One of {', '.join(KNOWN_PROGRAMS)}, acp or command. The default, manual, only prints each prompt.",
        f"{chosen}agents:",
        f"{chosen}  default: {{use: {agent or next(iter(agents_on_path()), 'claude')}}}",
        *([] if user else _project_lines(tests, Checkout(path.parent))),
        "",
        "# What one change may spend.",
        "# limits: {calls: 200, usd: 25}",
    ]
    write_atomically(path, "".join(f"{line}\n" for line in lines).encode())


def name_agent(path: Path, agent: str) -> None:
    """In a file that `write_settings` left with none. Any other is the user's to edit."""
    text = path.read_bytes()
    if not _NO_AGENT.search(text) or re.search(rb"(?m)^agents\b", text):
        raise _exists(path, f"Put `agents: {{default: {{use: {agent}}}}}` in it")
    write_atomically(path.resolve(), _NO_AGENT.sub(rb"agents:\1  default: {use: %b}" % agent.encode(), text, count=1))


def _exists(path: Path, edit: str = "Edit it") -> UsageError:
    return UsageError(f"{path} exists already", f"{edit}, and see the result with: flow config")


def _node_tests(tree: Tree) -> Tests:
    locked = (tests for lock, tests in _NODE_LOCKS.items() if tree.read(lock) is not None)
    return next(locked, Tests("npm test", "npm install --no-package-lock"))


def _node_build(tree: Tree, setup: str) -> str | None:
    """The script that compiles what tests import. An application's own `build` is slow, and no test needs it."""
    manifest, manager = tree.read("package.json") or b"", setup.split()[0]
    if all(manager != tests.command.split()[0] for tests in _NODE_LOCKS.values()):
        return None
    if re.search(_PREPARE_THAT_COMPILES, manifest):
        return f"{manager} run prepare"
    has_packages = b'"workspaces"' in manifest or b"packages:" in (tree.read("pnpm-workspace.yaml") or b"")
    return f"{manager} run build" if has_packages and re.search(rb'"build"\s*:\s*"', manifest) else None


def _project_lines(tests: Tests | None, tree: Tree) -> list[str]:
    lines = ["", "# These must pass before a change can close."]
    if tests is None:
        return [*lines, "# checks:", "#   - run: make test"]
    lines += ["checks:", f"  - run: {json.dumps(tests.command, ensure_ascii=False)}"]
    if tests.setup:
        lines += ["", "# Agents and checks work in a fresh checkout, which this prepares.", "workspace:"]
        lines.append(f"  setup: {tests.setup}")
        if build := _node_build(tree, tests.setup):
            lines.append(f"  build: {build}")
    return lines
