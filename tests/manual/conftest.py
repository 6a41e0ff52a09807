import contextlib

import pytest

from tests.manual.reader import Reader


@pytest.fixture
def reader(tmp_path_factory, monkeypatch):
    with contextlib.ExitStack() as cleanup:
        yield Reader(tmp_path_factory, monkeypatch, cleanup)
