"""Telling installed dependencies, which follow from a few files, from what was compiled, which follows from any."""

import posixpath
import re
from collections.abc import Iterable

from dodo_flow.base.layout import LOCK
from dodo_flow.base.lazy_pattern import lazy_pattern

_DEPENDENCY_FILE = lazy_pattern(
    r"(^|/)(package\.json|npm-shrinkwrap\.json|pnpm-workspace\.yaml|deno\.jsonc?|\.npmrc|\.yarnrc(\.yml)?"
    r"|pyproject\.toml|setup\.(py|cfg)|Pipfile|(uv|pixi|poetry)\.toml|environment\.ya?ml"
    r"|Cargo\.toml|rust-toolchain(\.toml)?|go\.(mod|sum|work)|Gemfile|Podfile|composer\.json|mix\.exs|pubspec\.yaml"
    r"|pom\.xml|libs\.versions\.toml|Package\.(swift|resolved)|packages\.lock\.json|vcpkg\.json|conanfile\.(py|txt)"
    r"|\.gitmodules|\.tool-versions|\.?mise\.toml|\.nvmrc|\.(python|node|ruby)-version|[Mm]akefile|[Jj]ustfile)$"
    r"|(\.(lockb?|lockfile|gemspec|gradle(\.kts)?|[cf]sproj|cabal|prisma|patch)|-lock\.(json|yaml))$"
    r"|(requirements|constraints).*\.(txt|in)$"
)
_INSTALLED = lazy_pattern(
    r"(^|/)(node_modules|bower_components|\.yarn|\.pnpm-store|\.husky/_|\.?venv|__pypackages__|__pycache__|\.eggs"
    r"|[^/]*\.egg-info|\.pixi|\.bundle|vendor|deps|Pods|\.dart_tool|\.terraform)/"
    # Installers write these beside the code: a map of the packages, and the version that git's tags give.
    r"|(^|/)(\.pnp\.[^/]*|_version\.py)$"
)


def is_dependency_file(path: str) -> bool:
    return bool(_DEPENDENCY_FILE.search(path)) and not path.endswith(LOCK)


def is_installed(path: str) -> bool:
    """Whether package managers put files at `path`. A folder's path ends in `/`."""
    return bool(_INSTALLED.search(path))


def names_in(commands: Iterable[str]) -> set[str]:
    """The last part of each word that may be a file's path. A command may change folder, so the rest says little."""
    return {posixpath.basename(word) for command in commands for word in re.findall(r"[\w.@+/-]+", command)}
