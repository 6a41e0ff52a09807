"""Python projects, under uv, Poetry or pip. Each gets a `.venv` of its own, with the project installed as editable."""

import re
import shlex
from collections.abc import Mapping, Set

from dodo_flow.workspace.ecosystems.project_files import ProjectFiles, Routine

_PYPROJECT = "pyproject.toml"
_PIP = ".venv/bin/pip install"
# Poetry would otherwise install in whichever environment the user has active, or in a new one in its own cache.
_POETRY = "env -u VIRTUAL_ENV -u CONDA_PREFIX POETRY_VIRTUALENVS_CREATE=true POETRY_VIRTUALENVS_IN_PROJECT=true poetry"
_PYTEST = re.compile(r"\bpytest\b")
_TEST_FILES = ("pytest.ini", "conftest.py", "test*.py", "*/test_*.py", "*/*_test.py", "test*/**/*.py", "*/test*/*.py")


def routine(files: ProjectFiles) -> Routine:
    if files.matching("uv.lock") or files.value(_PYPROJECT, "tool", "uv"):
        setup = _uv(files)
    elif files.matching("poetry.lock") or files.value(_PYPROJECT, "tool", "poetry"):
        setup = _poetry(files)
    else:
        setup = _pip(files)
    return Routine(_checks(files), setup) if setup else Routine()


def _checks(files: ProjectFiles) -> list[str]:
    """`uv run` and `poetry run` write outside the workspace, which sandboxes refuse."""
    declared = "\n".join(map(files.text, [_PYPROJECT, "setup.cfg", *_requirements(files)]))
    if files.has("manage.py") and not _PYTEST.search(declared):
        return [".venv/bin/python manage.py test"]
    return [".venv/bin/python -m pytest -q"] if _PYTEST.search(declared) or files.matching(*_TEST_FILES) else []


def _uv(files: ProjectFiles) -> list[str]:
    groups, extras = _groups(files), _extras(files)
    words = ["uv", "sync", *(["--frozen"] if files.has("uv.lock") else [])]
    words += ["--all-packages"] if files.value(_PYPROJECT, "tool", "uv", "workspace") else []
    words += [*_options("--group", groups.keys() - {"dev"}), *_options("--extra", extras.keys())]
    usual = [files.value(_PYPROJECT, *keys) for keys in (("dependency-groups", "dev"), ("tool", "uv"))]
    has_pytest = _names_pytest(groups, extras, usual, files.value(_PYPROJECT, "project", "dependencies"))
    return [shlex.join(words), *([] if has_pytest else ["uv pip install --python .venv pytest"])]


def _poetry(files: ProjectFiles) -> list[str]:
    own = files.value(_PYPROJECT, "tool", "poetry")
    groups = _for_tests(files.value(_PYPROJECT, "dependency-groups") | own.get("group", {}))
    optional = {name for name in groups if own.get("group", {}).get(name, {}).get("optional")}
    extras = _for_tests(own.get("extras", {})) | _extras(files)
    install = shlex.join(["install", *_options("--with", optional), *_options("--extras", extras.keys())])
    has_pytest = _names_pytest(groups, extras, own, files.value(_PYPROJECT, "project", "dependencies"))
    return [f"{_POETRY} {install}", *([] if has_pytest else [f"{_PIP} pytest"])]


def _pip(files: ProjectFiles) -> list[str]:
    groups, extras, requirements = _groups(files), _extras(files), _requirements(files)
    # An application may have a [project] table for its name alone, and then is no package that pip could build.
    is_described = files.value(_PYPROJECT, "project") and (extras or not requirements)
    is_package = files.has("setup.py") or files.value(_PYPROJECT, "build-system") or is_described
    words = ["-e", f".[{','.join(extras)}]" if extras else "."] if is_package else []
    words += [*_options("--group", groups.keys()), *_options("-r", {*requirements})]
    if not (words or _checks(files)):
        return []
    # Pinned hashes forbid any other requirement in the same run of pip.
    is_hashed = any("--hash=" in files.text(path) for path in requirements)
    if not _names_pytest(groups, extras, *map(files.text, requirements)):
        words.append("pytest")
    pinned = _options("-r", {*requirements}) if is_hashed else []
    runs = [["pip>=25.1"] if groups else [], pinned, [word for word in words if word not in pinned]]
    return ["python3 -m venv .venv", *(f"{_PIP} {shlex.join(run)}" for run in runs if run)]


def _groups(files: ProjectFiles) -> dict[str, object]:
    return _for_tests(files.value(_PYPROJECT, "dependency-groups"))


def _extras(files: ProjectFiles) -> dict[str, object]:
    """Those of setup.py and setup.cfg are known by name alone. pip only warns of an extra that is not there."""
    older = "".join(files.text(path).partition("extras_require")[2] for path in ("setup.py", "setup.cfg"))
    named = dict.fromkeys(re.findall(r"""\b(tests?|testing|dev)['"]?\s*[:=]""", older), "")
    return _for_tests(files.value(_PYPROJECT, "project", "optional-dependencies") or named)


def _requirements(files: ProjectFiles) -> list[str]:
    paths = files.matching("*requirements*.txt", "requirements/*.txt", "test*/requirements*.txt")
    by_purpose = {re.sub(r"[-_/.]*requirements[-_/.]*|\.?txt$", "", path): path for path in paths}
    chosen = _for_tests({purpose: files.text(path) for purpose, path in by_purpose.items()})
    return [path for purpose, path in by_purpose.items() if purpose in ("", "base", *chosen)]


def _for_tests(lists: Mapping[str, object]) -> dict[str, object]:
    """Of several named lists of dependencies, those that the tests need. The others may be huge, or in conflict."""
    named = [name for name in lists if name in ("test", "tests", "testing")]
    with_pytest = sorted((name for name in lists if _names_pytest(lists[name])), key=lambda name: name != "dev")
    return {name: lists[name] for name in named or with_pytest[:1] or lists.keys() & {"dev"}}


def _names_pytest(*dependencies: object) -> bool:
    return bool(_PYTEST.search(" ".join(map(str, dependencies))))


def _options(option: str, values: Set[str]) -> list[str]:
    return [word for value in sorted(values) for word in (option, value)]
