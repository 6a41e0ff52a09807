"""Tells which edits change how tests are found, set up or run."""

import json
from collections.abc import Callable
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Any

from dodo_flow.runners.tokens import LANGUAGES, Tokens

_WHOLE_FILES = (
    *(
        "conftest.py",
        "pytest.ini",
        ".pytest.ini",
        "pytest.toml",
        ".pytest.toml",
        "sitecustomize.py",
        "usercustomize.py",
    ),
    *("vitest.config.*", "vitest.*.config.*", "vitest.workspace.*", "vitest.projects.*", "vitest[.-]setup.*"),
    *("jest.config.*", "jest.*.config.*", "jest[.-]setup.*", "setupTests.*", "setup[.-]tests.*", "test[.-]setup.*"),
    *("setup[.-]jest.*", "setup[.-]vitest.*", "global[.-]setup.*", "globalSetup.*", ".mocharc.*", "node.config.json"),
)
_TEST_FOLDERS = {"test", "tests", "__tests__"}
_CARGO_SWITCHES = ("test", "doctest", "harness")


def may_configure_tests(path: str) -> bool:
    """By the name alone, so that a caller reads only these files."""
    return _reader(path) is not None


def configures_tests(path: str, before: str | None, after: str | None) -> bool:
    """Whether an edit adds, alters or removes test configuration. None stands for an absent file."""
    read = _reader(path)
    if read is None or before == after:
        return False
    try:
        old, new = (read(text.removeprefix("\ufeff")) if text else None for text in (before, after))
    except (ValueError, AttributeError, TypeError, RecursionError):
        return True  # What a file that cannot be read does to the tests is unknown.
    return (old or None) != (new or None)


def settings_in(path: str, text: str) -> str | None:
    """The part of a file that configures tests, in a form that can be compared. None for a file of another kind."""
    if (read := _reader(path)) is None:
        return None
    try:
        return ascii(settings) if (settings := read(text)) else ""
    except (ValueError, AttributeError, TypeError, RecursionError):
        return text


def _reader(path: str) -> Callable[[str], object] | None:
    """The function that gives the part of such a file which bears on tests."""
    file = PurePosixPath(path)
    is_set_up = (
        file.stem == "setup" and LANGUAGES.get(file.suffix) == "javascript" and file.parent.name in _TEST_FOLDERS
    )
    if is_set_up or any(fnmatchcase(file.name, pattern) for pattern in _WHOLE_FILES):
        return _lines
    if fnmatchcase(file.name, "vite.config.*"):
        return _vite
    readers = {"pyproject.toml": _pyproject, "setup.cfg": _ini, "tox.ini": _ini, "package.json": _package}
    return _cargo if file.name == "Cargo.toml" else readers.get(file.name)


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.splitlines() if line.strip()]


def _present(**parts: object) -> dict[str, object]:
    return {name: part for name, part in parts.items() if part not in (None, {}, [])}


def _toml(text: str) -> dict[str, Any]:
    import tomllib

    return tomllib.loads(text)


def _pyproject(text: str) -> object:
    document = _toml(text)
    plugins = document.get("project", {}).get("entry-points", {}).get("pytest11")
    return _present(pytest=document.get("tool", {}).get("pytest"), plugins=plugins)


def _cargo(text: str) -> object:
    document = _toml(text)
    targets = [document.get("lib", {}), *document.get("bin", [])]
    return _present(
        tests=document.get("test"),
        found=document.get("package", {}).get("autotests"),
        profile=document.get("profile", {}).get("test"),
        switches=[(name, target[name]) for target in targets for name in _CARGO_SWITCHES if name in target],
    )


def _ini(text: str) -> object:
    import configparser

    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise ValueError(error) from error
    return {
        (section, name): (value or "").split()
        for section in parser.sections()
        if section in ("pytest", "tool:pytest") or section.startswith("testenv")
        for name, value in parser[section].items()
        if name not in ("deps", "extras")
    }


def _package(text: str) -> object:
    document = json.loads(text)
    scripts = {name: script for name, script in document.get("scripts", {}).items() if "test" in name}
    return _present(scripts=scripts, jest=document.get("jest"), mocha=document.get("mocha"))


def _vite(text: str) -> object:
    tokens = Tokens("javascript", text)
    keys = [index for index, word in enumerate(tokens.words) if word in ("test", '"test"')]
    if any(tokens.at(key - 1) in "{," and tokens.words[key + 1 : key + 3] != [":", "{"] for key in keys):
        return tokens.form(range(len(tokens.words)))  # The value is made elsewhere in the file.
    return [tokens.form(tokens.inside(key + 2)) for key in keys if tokens.at(key + 1) == ":"]
