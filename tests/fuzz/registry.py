"""The readers to fuzz, each a function of one text. It may refuse it with a `FlowError`, and fail in no other way."""

import contextlib

from dodo_flow.base.errors import FlowError
from dodo_flow.base.tree import Overlay, Tree

READERS = {}


class Nothing(Tree):
    def read(self, path):
        return None

    def files(self, folder):
        return []


def tree_of(files):
    return Overlay(Nothing(), {path: text.encode() for path, text in files.items()})


def reader(*examples):
    """Each example has `@@` where generated text goes."""

    def register(function):
        def read(text):
            with contextlib.suppress(FlowError):
                function(text)

        READERS[function.__name__] = read, examples
        return function

    return register
