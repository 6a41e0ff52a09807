"""Commands as plans give them: among prose, for bash, and with their author's own folders in them."""

import re
import shlex
import textwrap
from collections.abc import Collection

from dodo_flow.documents.plans.plan import Surroundings

_PROGRAM = re.compile(
    r"""(?:!\ |\(|\w+=\S*\ )*
    (?: (?:\.{0,2}/[\w./-]+|[\w.-]+/[\w./-]*bin/[\w.-]+|\[\[?)
      | npm|npx|pnpm|yarn|bunx?|node|deno|tsc|vitest|jest|eslint|python[\d.]*|pytest|uv|poetry|ruff|mypy|tox|cargo|go
      | make|just|mvn|gradle|dotnet|swift|xcodebuild|flutter|dart|mix|bundle|rake|rspec|ruby|php|composer|cmake|ctest
      | docker|git|grep|rg|test|ls|cat|find|diff|jq|wc|cd|sh|bash|curl )
    (?:\ |$)""",
    re.VERBOSE,
)
_PROSE = re.compile(
    r"\s(?:should|must|shows?|returns?|pass(?:es)?|succeeds?|exits|prints|compiles|completes|contains|the|that|with"
    r"|and|is|are|to|for|sure|[—–→]|->)(?:\s|$)|\w\.$|\s\([a-z]+ |`"
)
_QUOTED = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*+\"""")
_BASH_ONLY = re.compile(r"\[\[ |[<>]\(|<<<|&>|\|&|\bpipefail\b|PIPESTATUS|(?:^|[;&|(]\s*)(?:source|pushd|shopt) | == ")
_NEEDS_OTHER_LINES = re.compile(r"^(?:cd \S+$|\w+=|(?:export|set|source|if|for|while|case|\.) |[&|])|[\\&|({]$|<<")
_HOME_PATH = re.compile(
    r"""(?<![\w.~$/-])(?:/(?:Users|home|root|mnt|Volumes|workspaces?)|~|\b[A-Z]:)/[^\s"'`;&|)<>,]+"""
)
_CD = re.compile(r"""\bcd +["']?""")


def is_command(text: str) -> bool:
    """Whether text that may as well be prose is a command and nothing else. When in doubt, no."""
    unquoted = _QUOTED.sub("''", text.strip())
    return bool(_PROGRAM.match(unquoted)) and not _PROSE.search(unquoted) and _is_closed(text)


def commands_in(script: str) -> list[str]:
    """One for each line, so that each must pass, unless the lines work only together."""
    script = textwrap.dedent(script).strip()
    lines = [line.strip() for line in script.split("\n") if line.strip() and not line.lstrip().startswith("#")]
    if len(lines) > 1 and any(_NEEDS_OTHER_LINES.search(line) or not _is_closed(line) for line in lines):
        return [f"set -e\n{script}"]
    return lines


def for_sh(command: str) -> str:
    """flow runs checks with sh, where bash's syntax fails or, as `&>` does, passes whatever happens."""
    return f"bash -c {shlex.quote(command)}" if _BASH_ONLY.search(_QUOTED.sub("''", command)) else command


def authors_root(text: str, files: Collection[str], around: Surroundings) -> str:
    """Where the project was on the machine on which the plan was written, or "" if no path tells."""
    if around.root and f"{around.root}/" in re.sub(r"""[\s"'`;<]""", "/", text):
        return around.root
    paths = [
        path.rstrip("/.") for path in dict.fromkeys(_HOME_PATH.findall(text)) if not re.search(r"/\.claude/", path)
    ]
    known = set(files)
    for path in paths:
        for slash in re.finditer("(?<=.)/", path):
            if path[slash.end() :] in known:
                return path[: slash.start()]
    mentioned = re.findall(r"(?<![\w/.~$-])([\w.][\w.-]*)/[\w.-]+/", text)
    tops = {*around.top_names, *mentioned, *(file.partition("/")[0] for file in files)}
    entered = [found[0].rstrip("/") for cd in _CD.finditer(text) if (found := _HOME_PATH.match(text, cd.end()))]
    for steps in (path.split("/") for path in (*entered, *paths)):
        # The project is below a home folder, so the first steps cannot be in it.
        first = 2 if steps[0] == "~" else 4
        if index := next((index for index in range(first, len(steps)) if steps[index] in tops), 0):
            return "/".join(steps[:index])
    return min(entered, key=len, default="")


def within_workspace(command: str, root: str) -> str:
    """A check that named its author's checkout would fail here or, worse, pass on code that is not the task's."""
    if not root:
        return command
    path = rf"{re.escape(root)}(?![\w.-])"
    command = re.sub(rf"""^cd +(["']?){path}/?\1 *(?:&&|;) *""", "", command)
    start, *rest = re.split(path, command)
    staying = re.sub(rf"""\bcd +["']?{path}/?(?![\w./-])""", "", command[: command.rfind(root)] + root)
    if not any(staying[cd.end() :] != root for cd in _CD.finditer(staying)):
        return start + "".join(each[1:] if re.match(r"/\w", each) else f".{each}" for each in rest)
    # After a `cd`, a relative path would lead elsewhere.
    return "root=$PWD; " + '"$root"'.join([start, *rest]) if rest else command


def names_a_home(command: str) -> bool:
    return bool(_HOME_PATH.search(command))


def _is_closed(line: str) -> bool:
    return not re.search("['\"]", _QUOTED.sub("", re.sub(r"\\['\"]", "", line)))
