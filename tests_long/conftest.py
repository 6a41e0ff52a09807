"""Runs that take minutes. `make test` does not collect them; run them with: pytest tests_long"""

from tests.conftest import isolated  # noqa: F401
