"""How a repository words its commits, from its commitlint settings or else from its history."""

import re
from pathlib import Path

from dodo_flow.base.tree import top_of
from dodo_flow.workspace.ecosystems.project_files import ProjectFiles
from dodo_flow.workspace.git import GitProgram

_COMMITS_READ = 30
_CONVENTIONAL = re.compile(r"(build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test)(\(.*\))?!?: \S")


def message_template(root: Path) -> str | None:
    """The `git.message` for Conventional Commits, if the repository follows those."""
    if (top := top_of(root)) is None:
        return None
    files = ProjectFiles(top)
    rules = [*map(files.text, files.matching(".commitlintrc*", "commitlint.config.*"))]
    rules += filter(None, [str(files.value("package.json", "commitlint") or "")])
    log = GitProgram(top).maybe("log", "--no-merges", f"--max-count={_COMMITS_READ}", "--format=%s") or ""
    subjects = log.splitlines()
    if not rules and 2 * sum(map(bool, map(_CONVENTIONAL.match, subjects))) <= len(subjects):
        return None
    # These rules and presets allow only certain scopes, or none, and a change's name is not among them.
    has_own_scopes = any(re.search(r"scope-(enum|empty)|-scopes\b", each) for each in rules)
    return "{type}: {summary}" if has_own_scopes else "{type}({change}): {summary}"
