"""JavaScript and TypeScript projects, under npm, pnpm, Yarn or Bun."""

import posixpath
import re

from msgspec import Struct

from dodo_flow.base import patterns
from dodo_flow.base.tree import Checkout
from dodo_flow.workspace.ecosystems.project_files import ProjectFiles, Routine

_MANIFEST = "package.json"
_COMPILES = re.compile(r"\b(build|compile|tsc|tsup|tsdown|tshy|rollup|babel|unbuild)\b")
_USES_OUTPUT = re.compile(r"\b(dist|build|out)/")
_WATCHES = re.compile(r"--watch(All)?(?![=\w])|\bvitest (dev|watch)\b")
# Yarn 1 uses this too, as its own `workspaces run` fails in a package that lacks the script.
_NPM_IN_EACH = "npm run --workspaces --if-present"
_PNPM_BUILD_DEPENDENCIES = "pnpm --filter '{.}^...' --if-present run build"


class _Manager(Struct):
    program: str
    lock: str
    install_locked: str
    install: str
    in_each_package: str
    """Runs a script, whose name follows, in the packages of a monorepo."""


_NPM = _Manager("npm", "package-lock.json", "npm ci", "npm install --no-package-lock", _NPM_IN_EACH)
_PNPM = _Manager("pnpm", "pnpm-lock.yaml", "pnpm install --frozen-lockfile", "pnpm install", "pnpm -r run")
_YARN_1 = _Manager("yarn", "yarn.lock", "yarn install --frozen-lockfile", "yarn install", _NPM_IN_EACH)
_YARN = _Manager("yarn", "yarn.lock", "yarn install --immutable", "yarn install", "yarn workspaces foreach -At run")
_BUN = _Manager("bun", "bun.lock", "bun install --frozen-lockfile", "bun install", "bun run --filter '*'")


def routine(files: ProjectFiles) -> Routine:
    if not files.has(_MANIFEST):
        return Routine()
    workspace = _workspace_around(files)
    manager, scripts = _manager(workspace), _scripts(files, _MANIFEST)
    in_packages = {name for manifest in _packages(files) for name in _scripts(files, manifest)}
    setup = manager.install_locked if workspace.has(manager.lock) else manager.install
    build = _build(manager, scripts, in_packages)
    if workspace is not files and manager is _PNPM and '"workspace:' in files.text(_MANIFEST):
        build.insert(0, _PNPM_BUILD_DEPENDENCIES)
    return Routine(_checks(manager, scripts, in_packages), [setup], build)


def _workspace_around(files: ProjectFiles) -> ProjectFiles:
    """The files of the monorepo that lists this package, which has the lock file. Without one, the package's own."""
    for folder in files.root.parents[: Checkout(files.root).depth]:
        above, own = ProjectFiles(folder), (files.root / _MANIFEST).relative_to(folder).as_posix()
        if patterns.matches(own, _package_globs(above)):
            return above
    return files


def _manager(files: ProjectFiles) -> _Manager:
    program, _, version = str(files.value(_MANIFEST, "packageManager")).partition("@")
    is_later_yarn = files.has("yarn.lock", "^__metadata:") or (version and not version.startswith("1."))
    managers = (_PNPM, _YARN if is_later_yarn else _YARN_1, _BUN, _NPM)
    named = (each for each in managers if each.program == program)
    locked = (each for each in managers if files.matching(each.lock))
    return next(named, None) or next(locked, _PNPM if files.has("pnpm-workspace.yaml") else _NPM)


def _packages(files: ProjectFiles) -> list[str]:
    # One level stands for `**`, which would search every node_modules.
    return files.matching(*(each.replace("**", "*") for each in _package_globs(files)))


def _package_globs(files: ProjectFiles) -> list[str]:
    """Globs for the manifests of a monorepo's packages."""
    listed = files.value("pnpm-workspace.yaml", "packages") or files.value(_MANIFEST, "workspaces", "packages")
    folders = listed or files.value(_MANIFEST, "workspaces")
    return [posixpath.normpath(f"{each}/{_MANIFEST}") for each in folders if each[:1] not in "!/"]


def _scripts(files: ProjectFiles, manifest: str) -> dict[str, str]:
    """Without the `test` that `npm init` writes, which only fails."""
    return {name: text for name, text in files.value(manifest, "scripts").items() if "no test specified" not in text}


def _checks(manager: _Manager, scripts: dict[str, str], in_packages: set[str]) -> list[str]:
    for name in ("test", "test:ci", "test:run", "test:unit"):
        if name in scripts and not _WATCHES.search(scripts[name]):
            # `bun test` is Bun's own runner, and react-scripts watches unless it is in CI.
            verb = name if name == "test" and manager is not _BUN else f"run {name}"
            return [f"{'CI=true ' * ('react-scripts' in scripts[name])}{manager.program} {verb}"]
    return [f"{manager.in_each_package} test"] if "test" in in_packages else []


def _build(manager: _Manager, scripts: dict[str, str], in_packages: set[str]) -> list[str]:
    """What compiles the files that tests import. An application's own `build` is slow, and no test needs it."""
    if _COMPILES.search(scripts.get("prepare", "")):
        return [f"{manager.program} run prepare"]
    testing = f"{scripts.get('pretest', '')} {scripts.get('test', '')}"
    needs_output = _USES_OUTPUT.search(testing) and not _COMPILES.search(_USES_OUTPUT.sub("", testing))
    if "build" in scripts and (in_packages or needs_output):
        return [f"{manager.program} run build"]
    return [f"{manager.in_each_package} build"] if "build" in in_packages else []
