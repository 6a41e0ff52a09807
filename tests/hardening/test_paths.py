"""Nothing that a repository holds can make flow read or write outside the project."""

import os

import pytest

from dodo_flow.base.errors import UnreadableError
from dodo_flow.base.files import write_atomically
from dodo_flow.base.tree import Checkout


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/secret.md").write_text("hunter2\n")
    return tmp_path / "outside"


@pytest.mark.parametrize("path", ["file", "folder/secret.md", "../outside/secret.md", "hop", "config", ".git/config"])
def test_no_path_or_link_reads_outside_the_project(folder, outside, path):
    folder.write(".git/config", "token")
    links = {"file": outside / "secret.md", "folder": outside, "hop": "folder/secret.md", "config": ".git/config"}
    for name, to in links.items():
        (folder.root / name).symlink_to(to)
    with pytest.raises(UnreadableError, match="outside the project"):
        Checkout(folder.root).read(path)
    with pytest.raises(UnreadableError, match="outside the project"):
        Checkout(folder.root).glob("folder/*.md")


def test_links_within_the_project_are_followed_even_where_the_root_is_one(folder, tmp_path):
    folder.write("docs/a.md", "text")
    (folder.root / "notes").symlink_to("docs")
    (folder.root / "b.md").symlink_to("notes/a.md")
    (tmp_path / "alias").symlink_to(folder.root)
    tree = Checkout(tmp_path / "alias")
    assert (tree.text("b.md"), tree.text("notes/a.md"), tree.files("notes")) == ("text", "text", ["notes/a.md"])


def test_a_named_pipe_or_a_name_with_a_nul_is_no_file(folder):
    os.mkfifo(folder.root / "pipe.md")
    assert [Checkout(folder.root).read(name) for name in ("pipe.md", "a\0b", "a\0/b")] == [None] * 3


def test_a_link_in_the_place_of_the_temporary_file_is_not_written_through(folder, outside):
    (folder.root / ".a.md.flow-tmp").symlink_to(outside / "secret.md")
    write_atomically(folder.root / "a.md", b"new")
    assert (outside / "secret.md").read_text() == "hunter2\n"
    assert folder.read("a.md") == "new"
