"""Finding the secrets that a commit would add to a repository."""

from dodo_flow.base.errors import FlowError
from dodo_flow.base.secrets import guarded_secrets
from dodo_flow.workspace.git import SUBMODULE, GitError, Repository


def added_secrets(repository: Repository, old: str, new: str, *, merging: str | None = None) -> list[str]:
    """A sentence for each secret in a file that differs between two trees. None repeats the value.

    A value that `old` or `merging` holds anywhere is a placeholder or is out already, and is let through.
    """
    if not (secrets := guarded_secrets()):
        return []
    files = [each for each in repository.differences(old, new) if each.after and not each.after.startswith(SUBMODULE)]
    ids = "".join(f"{each.after.split()[1]}\n" for each in files)
    everything = repository.git("cat-file", "--batch", stdin=ids.encode()) if files else b""
    trees = [old, *([merging] if merging else [])]
    leaked = {value for value in secrets if value in everything and not _is_in(repository, value, trees)}
    found: list[str] = []
    for each in files if leaked else ():
        data, path = repository.blob(each.after) or b"", repository.to_project(each.path)
        lines = {secrets[value]: data.count(b"\n", 0, data.index(value)) + 1 for value in leaked if value in data}
        found += (f"{path}:{line} holds the value of the secret {name}" for name, line in sorted(lines.items()))
    return found


def refuse_added_secrets(repository: Repository, old: str, new: str, *, merging: str | None = None) -> None:
    if found := added_secrets(repository, old, new, merging=merging):
        fix = "Put the variable's name in place of its value, then try again."
        raise FlowError("Nothing was committed, as that would give a secret away", "\n".join([fix, *found]))


def _is_in(repository: Repository, value: bytes, trees: list[str]) -> bool:
    """Whether the value's longest line is in `trees`. It goes by stdin, as anyone can read a command line."""
    try:
        repository.git("grep", "--quiet", "--fixed-strings", "-f", "-", *trees, stdin=max(value.split(b"\n"), key=len))
    except GitError as error:
        if error.status != 1:
            raise
        return False
    return True
