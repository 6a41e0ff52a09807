"""What the text of a test says: its code, whether it can fail, and whether an edit configures tests."""

from pathlib import PurePosixPath

from dodo_flow.runners import braced_tests, python_tests
from dodo_flow.runners.configuration import configures_tests, may_configure_tests
from dodo_flow.runners.tokens import LANGUAGES

__all__ = ["configures_tests", "definition", "is_vacuous", "may_configure_tests"]


def definition(path: str, text: str, name: str) -> str | None:
    """The code of a test, in a form that formatting, comments and position do not change. None if it is not found.

    The form holds the test's decorators and modifiers, and those of the classes or suites around the test. The empty
    name stands for the whole file.
    """
    suffix = PurePosixPath(path).suffix
    if suffix == ".py":
        return python_tests.definition(text, name)
    if suffix in LANGUAGES:
        return braced_tests.definition(LANGUAGES[suffix], text, name)
    return None if name else " ".join(text.split())


def is_vacuous(path: str, text: str, name: str) -> bool:
    """Whether a test surely shows nothing: it does nothing, or none of its assertions can fail.

    A test that calls the code and has no assertion does show that the call raises nothing.
    """
    suffix = PurePosixPath(path).suffix
    if suffix == ".py":
        return python_tests.is_vacuous(text, name)
    return suffix in LANGUAGES and braced_tests.is_vacuous(LANGUAGES[suffix], text, name)
