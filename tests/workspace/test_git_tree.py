from dodo_flow.base.tree import Checkout
from dodo_flow.workspace.git import Repository
from dodo_flow.workspace.git_tree import GitTree


def test_a_commit_lists_its_folders_as_the_checkout_does(repository):
    for path in ("a.txt", "a/b/c", "a/b/d", "a/b.txt", "a/b0", "a/b-c/d", "a0/b", "a-b", "z"):
        repository.write(f"top/{path}", path)
    repository.commit("Names that sort around the slash")
    commit, checkout = GitTree.of_commit(Repository.around(repository.root), "HEAD"), Checkout(repository.root)
    for folder in ("top", "top/a", "top/a/b", "top/a0", "absent"):
        assert commit.listing(folder) == checkout.listing(folder)
    assert "top/" in commit.listing("")
