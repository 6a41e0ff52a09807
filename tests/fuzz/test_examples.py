"""Fuzzing is done by hand, so this keeps its harness in step with the readers."""

import pytest

from tests.fuzz import properties, readers  # noqa: F401
from tests.fuzz.registry import READERS


@pytest.mark.parametrize("name", READERS)
def test_each_reader_takes_its_examples(name):
    read, examples = READERS[name]
    for example in examples:
        read(example.replace("@@", "a"))
