"""A diff as a prompt shows it. Generated, vendored and binary files are named, and not quoted."""

import os
import re

from dodo_flow.base import patterns
from dodo_flow.workspace.git import Repository

_GENERATED = (
    *(f"**/*{ending}" for ending in (".lock", ".lockb", "-lock.json", "-lock.yaml", ".lockfile", "-shrinkwrap.json")),
    *(f"**/*{ending}" for ending in (".min.js", ".min.css", ".map", ".pb.go", "_pb2.py", "_pb2.pyi", "_pb2_grpc.py")),
    *(f"**/{name}" for name in ("go.sum", "pylock*.toml", "packages.lock.json", "Package.resolved", ".pnp.*")),
    *(f"**/{name}" for name in ("node_modules", "vendor", "third_party", "__generated__", ".yarn")),
)
_ATTRIBUTES = ("linguist-generated", "linguist-vendored")
_SAYS_SO = re.compile(rb"(?m)^@@ -\S+ \+1\b.*\n(?:.*\n){0,4}?[+ ]\W+.*(?:@generated\b|DO NOT EDIT)")
_HEADER = re.compile(rb'diff --git ("?)a/(.*)\1 \1b/\2\1\n')
_FILES = re.compile(rb"(?m)^(?=diff --git )")


def unreadable(repository: Repository, paths: list[str]) -> set[str]:
    """The paths, from the repository's top, that no person wrote. `.gitattributes` overrules the usual names."""
    given = os.fsencode("".join(f"{path}\0" for path in paths))
    fields = os.fsdecode(repository.git("check-attr", "-z", "--stdin", *_ATTRIBUTES, stdin=given)).split("\0")[:-1]
    said = {path: value for path, value in zip(fields[::3], fields[2::3], strict=True) if value != "unspecified"}
    return {
        path
        for path in paths
        if (said[path] in ("set", "true") if path in said else patterns.matches(path, _GENERATED))
    }


def for_reading(repository: Repository, diff: bytes) -> str:
    """`diff` is from git, with no renames."""
    files = [
        (each, os.fsdecode(found[2]) if (found := _HEADER.match(each)) else "") for each in _FILES.split(diff) if each
    ]
    left_out = unreadable(repository, [path for _, path in files if path]) if files else set()
    quoted, named = [], []
    for text, path in files:
        is_binary = bool(re.search(rb"(?m)^(GIT binary patch|Binary files .* differ)$", text))
        if is_binary or path in left_out or _SAYS_SO.search(text):
            added, removed = (
                len(re.findall(rb"(?m)^%s(?!%s%s )" % (sign, sign, sign), text)) for sign in (rb"\+", b"-")
            )
            size = "binary" if is_binary else f"generated or vendored, {added} lines added and {removed} removed"
            named.append(f"[Not quoted: {repository.to_project(path)} is {size}.]\n")
        else:
            quoted.append(re.sub(rb"(?m)^index \w+\.\.\w+.*\n", b"", text, count=1).decode(errors="replace"))
    return "".join([*named, *quoted])
