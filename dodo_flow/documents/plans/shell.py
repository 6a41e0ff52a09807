"""Commands as plans give them: among prose, for bash, and with their author's own folders in them."""

import re
import shlex
from collections.abc import Callable, Collection

from dodo_flow.documents.markdown.structure import dedented
from dodo_flow.documents.plans.plan import Surroundings
from dodo_flow.documents.tasks.shell_syntax import syntax_error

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
QUOTED = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*+\"""")
_BASH_ONLY = re.compile(r"\[\[ |[<>]\(|<<<|&>|\|&|\bpipefail\b|PIPESTATUS|(?:^|[;&|(]\s*)(?:source|pushd|shopt) | == ")
_NEEDS_OTHER_LINES = re.compile(r"^(?:cd \S+$|\w+=|(?:export|set|source|if|for|while|case|\.) |[&|])|[\\&|({]$|<<")
_SPARED_BY_SET_E = re.compile(r"(?=! |.*&&)(?!\s|(?:if|elif|while|until) |.*(?:[;#]|\|\||[\\&|({] *$))")
_HOME_PATH = re.compile(
    r"""(?<![\w.~$/-])(?:/(?:Users|home|root|mnt|Volumes|workspaces?)|~|\b[A-Z]:)/[^\s"'`;&|)<>,]+"""
)
_ENTERED = re.compile(r"""\bcd +["']?((?:~|[A-Z]:)?/(?!(?:tmp|usr|etc)\b)[^\s"'`;&|)<>,]+)""")
_RELATIVE = re.compile(r"(?<![\w/.~$-])[\w.][\w.-]*+/[\w.-]+")
_NEVER_ENDS = re.compile(r"(?<![\w/.])(?:dev|start|serve|watch|preview)(?![\w/.])")
_MAX_DEPTH = 16
MAX_COMMAND = 5000
"""A longer command is taken as it is."""


def is_command(text: str) -> bool:
    """Whether text that may as well be prose is a command and nothing else. When in doubt, no."""
    unquoted = QUOTED.sub("''", with_plain_spaces(text).strip())
    return (
        bool(_PROGRAM.match(unquoted))
        and not (_PROSE.search(unquoted) or _NEVER_ENDS.search(unquoted))
        and is_closed(text)
    )


def masked(command: str) -> str:
    """`command` with `_` for each character of a quotation, so that a pattern finds only the shell's own signs."""
    return re.sub(rf"\\.|{QUOTED.pattern}", lambda found: "_" * len(found[0]), command)


def split_at(operator: str, command: str) -> list[str]:
    """The parts of `command` between the operators that are not quoted."""
    parts, start = [], 0
    for piece in masked(command).split(operator):
        parts.append(command[start : start + len(piece)].strip())
        start += len(piece) + len(operator)
    return parts


def commands_in(script: str) -> list[str]:
    """A script as one command for each line, so that each must pass, or as one if the lines work only together."""
    script = dedented(with_plain_spaces(script)).strip()
    lines = [line.strip() for line in script.split("\n") if line.strip() and not line.lstrip().startswith("#")]
    if len(lines) > 1 and any(_NEEDS_OTHER_LINES.search(line) or not is_closed(line) for line in lines):
        return [strict_script(script)]
    return lines


def with_plain_spaces(script: str) -> str:
    """`script` with plain spaces for unquoted no-break ones, which come from web pages and part no words in a shell."""
    return re.sub(rf"({QUOTED.pattern})|\xa0", lambda found: found[1] or " ", script) if "\xa0" in script else script


def strict_script(script: str) -> str:
    """A script that fails if any line does. `set -e` alone passes over `a && b` and `! a`, except on the last line."""
    *earlier, last = lines = script.split("\n")
    if "<<" not in script and all(map(is_closed, lines)):
        earlier = [f"{line} || exit" if _SPARED_BY_SET_E.match(QUOTED.sub("''", line)) else line for line in earlier]
    return "\n".join(["set -e", *earlier, last])


def for_sh(command: str) -> str:
    """`command`, wrapped in `bash -c` if it needs bash. In sh such syntax fails or, as `&>` does, always passes."""
    wrapped = f"bash -c {shlex.quote(command)}"
    needs_bash = _BASH_ONLY.search(QUOTED.sub("''", command)) or (syntax_error(command) and not syntax_error(wrapped))
    return wrapped if needs_bash else command


def authors_root(text: str, files: Collection[str], around: Surroundings) -> str:
    """Where the project was on the machine on which the plan was written, or "" if no path tells."""
    if around.root and re.search(rf"{re.escape(around.root)}(?![\w.-])", text):
        return around.root
    entered: list[str] = [path.rstrip("/") for path in _ENTERED.findall(text)]
    at_home = (path.rstrip("/.") for path in _HOME_PATH.findall(text) if "/.claude/" not in path)
    paths = [path.split("/") for path in dict.fromkeys([*entered, *at_home])]
    relative = [path.split("/") for path in (*files, *_RELATIVE.findall(text))]
    upper = {"/".join(steps[:depth]) for steps in relative for depth in (1, 2)}
    known, own_name = set(files), around.root.rpartition("/")[2]
    signs: list[Callable[[list[str], int], bool]] = [
        lambda steps, cut: "/".join(steps[cut:]) in known,
        lambda steps, cut: steps[cut - 1] == own_name,
        lambda steps, cut: "/".join(steps[cut : cut + 2]) in around.upper_paths,
        lambda steps, cut: "/".join(steps[cut : cut + 2]) in upper,
    ]
    cuts = [(steps, cut) for steps in paths for cut in range(2, min(len(steps), _MAX_DEPTH) + 1)]
    roots = ("/".join(steps[:cut]) for is_root in signs for steps, cut in cuts if is_root(steps, cut))
    return next(roots, min(entered, key=len, default=""))


def within_workspace(command: str, root: str) -> str:
    """`command` with the author's `root` made relative, or the check would fail or test code that is not the task's."""
    if not root:
        return command
    path = rf"{re.escape(root)}(?![\w.-])"
    command = re.sub(rf"""^cd +(["']?){path}/?\1 *(?:&&|;) *""", "", command)
    start, *rest = re.split(path, command)
    # After a `cd`, a relative path would lead elsewhere.
    if rest and re.search(r"\bcd +[\"']?[^\s\"']", root.join([start, *rest[:-1]])):
        return "root=$PWD; " + '"$root"'.join([start, *rest])
    return start + "".join(each[1:] if re.match(r"/\w", each) else f".{each}" for each in rest)


def names_a_home(command: str) -> bool:
    return bool(_HOME_PATH.search(command))


def is_closed(line: str) -> bool:
    return not re.search("['\"]", QUOTED.sub("", re.sub(r"\\['\"]", "", line)))
