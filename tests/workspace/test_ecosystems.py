"""Recognising how a project is installed, compiled and tested."""

import json
import shutil

import pytest

from dodo_flow.base.errors import UsageError
from dodo_flow.workspace.ecosystems.recognition import routine_of

PACKAGE = '[project]\nname = "a"\n'
EXTRAS = PACKAGE + '[project.optional-dependencies]\ndocs = ["sphinx"]\ndev = ["pytest", "ruff"]\n'
GROUPS = PACKAGE + '[dependency-groups]\ndev = ["ruff"]\ntests = ["pytest"]\n'
POETRY = '[tool.poetry.group.qa]\noptional = true\ndependencies = {pytest = "*"}\n'


def routine(project, files):
    for path, content in files.items():
        project.write(path, content if isinstance(content, str) else json.dumps(content))
    return routine_of(project.root)


@pytest.mark.parametrize(
    ("files", "endings"),
    [
        ({"pyproject.toml": EXTRAS}, ["venv .venv", "pip install -e '.[dev]'"]),
        ({"pyproject.toml": "\ufeff" + EXTRAS.replace("\n", "\r\n")}, ["venv .venv", "-e '.[dev]'"]),
        ({"pyproject.toml": GROUPS}, ["venv .venv", "'pip>=25.1'", "pip install -e . --group tests"]),
        ({"setup.py": "setup(extras_require={'test': ['six']})", "tests/test_a.py": ""}, [".venv", "'.[test]' pytest"]),
        (
            {"requirements.txt": "six", "requirements-dev.txt": "pytest", "requirements-docs.txt": "sphinx"},
            ["venv .venv", "pip install -r requirements-dev.txt -r requirements.txt"],
        ),
        (
            {"requirements.txt": "six==1 --hash=sha256:0", "test_a.py": ""},
            ["venv .venv", "pip install -r requirements.txt", "pip install pytest"],
        ),
        ({"pyproject.toml": GROUPS, "uv.lock": ""}, ["uv sync --frozen --group tests"]),
        ({"pyproject.toml": EXTRAS, "uv.lock": "", ".gitignore": "uv.lock"}, ["uv sync --extra dev"]),
        ({"pyproject.toml": PACKAGE, "uv.lock": "", "test_a.py": ""}, ["uv sync --frozen", ".venv pytest"]),
        ({"pyproject.toml": POETRY}, ["IN_PROJECT=true poetry install --with qa"]),
    ],
)
def test_a_python_project_gets_an_environment_with_what_its_tests_need(repository, files, endings):
    found = routine(repository, files)
    assert [command[-len(ending) :] for command, ending in zip(found.setup, endings, strict=True)] == endings
    assert found.checks == [".venv/bin/python -m pytest -q"]


@pytest.mark.parametrize(
    ("files", "setup"),
    [
        ({"package-lock.json": ""}, "npm ci"),
        ({"package-lock.json": "", ".gitignore": "package-lock.json"}, "npm install --no-package-lock"),
        ({"pnpm-lock.yaml": ""}, "pnpm install --frozen-lockfile"),
        ({"yarn.lock": "# yarn lockfile v1"}, "yarn install --frozen-lockfile"),
        ({"yarn.lock": "__metadata:"}, "yarn install --immutable"),
        ({"yarn.lock": "", "package.json": {"packageManager": "pnpm@10.0.0"}}, "pnpm install"),
    ],
)
def test_a_node_project_is_installed_by_its_own_manager(repository, files, setup):
    assert routine(repository, {"package.json": {}} | files).setup == [setup]


@pytest.mark.parametrize(
    ("scripts", "checks", "build"),
    [
        ({"test": 'echo "Error: no test specified" && exit 1'}, [], []),
        ({"test": "vitest", "build": "vite build"}, ["npm test"], []),
        ({"test": "jest --watch", "test:ci": "jest"}, ["npm run test:ci"], []),
        ({"test": "node --test dist/", "build": "tsc"}, ["npm test"], ["npm run build"]),
        ({"test": "tsc && node --test dist/", "build": "tsc"}, ["npm test"], []),
        ({"test": "jest", "prepare": "tsup"}, ["npm test"], ["npm run prepare"]),
    ],
)
def test_a_node_project_is_built_only_where_its_tests_need_that(folder, scripts, checks, build):
    found = routine(folder, {"package.json": {"scripts": scripts}})
    assert (found.checks, found.build) == (checks, build)


@pytest.mark.parametrize(
    ("files", "checks", "setup"),
    [
        ({"Makefile": "latest:\ntest := 1\n", "pyproject.toml": "[tool.ruff]"}, [], []),
        ({"Makefile": "all:\ntest: all\n", "go.mod": ""}, ["make test"], ["go mod download"]),
        (
            {"Cargo.toml": "[workspace]", "go.mod": ""},
            ["cargo test --workspace --no-fail-fast", "go test ./..."],
            ["cargo fetch", "go mod download"],
        ),
    ],
)
def test_each_language_has_its_part_and_make_stands_for_the_checks(folder, files, checks, setup):
    found = routine(folder, files)
    assert (found.checks, found.setup) == (checks, setup)


def test_a_broken_manifest_is_named_with_its_line(folder):
    with pytest.raises(UsageError, match=r"pyproject\.toml .*line 2"):
        routine(folder, {"pyproject.toml": "[project]\nname =\n"})


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
def test_what_init_writes_for_a_monorepo_tests_the_code_as_it_is_now(repository):
    library = {"name": "@local/a", "main": "dist/a.js", "scripts": {"build": "mkdir -p dist && cp a.js dist"}}
    files = {
        ".gitignore": "node_modules\ndist\n",
        ".npmrc": "offline=true\naudit=false\nupdate-notifier=false\n",
        "package.json": {"workspaces": ["packages/*"]},
        "packages/a/package.json": library,
        "packages/a/a.js": "module.exports = 1",
        "packages/b/package.json": {"name": "@local/b", "scripts": {"test": "node check.js"}},
        "packages/b/check.js": "require('assert').equal(require('@local/a'), 1)",
    }
    routine(repository, files)
    repository.flow("init")
    repository.flow("doctor")
    repository.write("packages/a/a.js", "module.exports = 2")
    assert "2 == 1" in repository.flow("doctor", exit=1).stdout
