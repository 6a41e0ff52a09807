"""A project's workspace without a build around it, for tests that play the agent themselves."""

import subprocess
import threading
from contextlib import contextmanager

import msgspec

from dodo_flow.base.settings.shape import Settings
from dodo_flow.workspace.git import Repository
from dodo_flow.workspace.workspace import borrowed


@contextmanager
def loaded(project, sandbox="none", tree=None, **provisions):
    """The pool's first workspace, holding `tree` or HEAD, as the next call would get it."""
    repository = Repository.around(project.root)
    settings = msgspec.convert({"workspace": provisions, "sandbox": sandbox}, Settings)
    with borrowed(repository, settings, threading.Event()) as workspace:
        workspace.load(tree or repository.head(), head=repository.head())
        yield workspace


def shell(place, script):
    """Run in a project or a workspace."""
    return subprocess.run(["sh", "-ec", script], cwd=place.root, check=True, stdout=subprocess.PIPE, text=True).stdout
