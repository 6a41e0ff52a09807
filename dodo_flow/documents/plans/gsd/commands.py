"""The commands with which a GSD plan verifies a task, as checks."""

import re

from dodo_flow.base.commands import Check, as_checks
from dodo_flow.documents.markdown.structure import LIST_MARKER, outline
from dodo_flow.documents.plans import shell
from dodo_flow.documents.plans.gsd.drafts import unescaped
from dodo_flow.documents.plans.gsd.searches import Searches

_NO_COMMAND = re.compile(r"(?i)(missing|n/a|none|manual)(?![\w/=-]|\.\w)")
_MARKUP = re.compile(rf"(?s)<!--((?:(?!<!--).)*?)-->|{shell.QUOTED.pattern}|<([a-z][\w-]*+)>((?:(?!<\2>).)*?)</\2>")
_NO_COMMAND_TAG = re.compile(r"expect|fails|note|desc|why|manual|human|output|result")
_LEAD_IN = re.compile(rf"(?:{LIST_MARKER} +|\$ |Run:? )++")
_REMARK = re.compile(
    r"(?<!\s)\s+(?:#|[—–→] |[-=]> |\(?(?:(?:should|must) (?:be|not|return|pass|exit|print|output|show|find|succeed|have"
    r"|produce|match|fail)|expect(?:s|ed)?:? (?:\d|no|zero|empty)|(?:returns|prints|outputs|shows|finds|exits) "
    r"(?:nothing|no|zero|empty|\d+|with|at least))\b|(?:passes|succeeds)\.?$)"
)


def commands_among_prose(verify: str) -> list[str]:
    """The plain commands in `verify` that must succeed. `grep x` that "finds nothing" must not become a check."""
    document = outline(verify)
    scripts = (fence.body for fence in document.fences if fence.info in ("", "sh", "bash", "shell"))
    firsts = ((script, next(iter(shell.commands_in(script)), "").removeprefix("set -e\n")) for script in scripts)
    found = [script for script, first in firsts if shell.is_command(_parted(first.partition("\n")[0])[0])]
    lines = []
    for line in document.visible.split("\n"):
        line = re.sub(rf"^\s*(?:{LIST_MARKER}\s+)?(?:\[.\]\s+)?", "", line).strip()
        quoted = re.fullmatch(
            r"(?i)(?:run:? )?`([^`]+)`(?:\W+(?:pass|succe|compiles|builds|exits (?:with )?0)[^`]*)?\.?", line
        )
        lines += [command] if shell.is_command(command := quoted[1] if quoted else line) else []
    return [*found, "\n".join(lines)]  # Together, as one may be a `cd` for the next.


def checks_in(scripts: list[str], root: str, outcome: str = "") -> tuple[tuple[Check, ...], list[str]]:
    """The checks, and the searches among them that were negated. `outcome` is what the plan says must hold."""
    scripts = [script for script in map(_unwrapped, scripts) if not _NO_COMMAND.match(script)]
    searches = Searches(outcome, "\n".join(scripts))
    commands = (each for script in scripts for each in shell.commands_in(_without_remarks(script, searches)))
    return tuple(as_checks([shell.for_sh(shell.within_workspace(each, root)) for each in commands])), searches.negated


def _unwrapped(script: str) -> str:
    """A script without a fence, backticks or tags around its commands. What other tags say becomes a comment."""

    def plain(found: re.Match[str]) -> str:
        comment, tag, inside = found.groups()
        if tag and not _NO_COMMAND_TAG.match(tag):
            return f"\n{_MARKUP.sub(plain, inside).strip()}\n"
        return found[0] if comment is None and not tag else f"\n# {' '.join((comment or inside or '').split())}\n"

    script = unescaped(script).strip()
    fences = outline(script).fences
    script = fences[0].body if fences else re.sub(r"^`([^`]+)`$", r"\1", script)
    return script if "<<" in script else _MARKUP.sub(plain, script).strip("\n")


def _without_remarks(script: str, searches: Searches) -> str:
    """A script without the words on what each line should give, and with its searches negated where they say so."""
    lines = [line for line in shell.with_plain_spaces(script).split("\n") if line.strip()]
    is_comment = [line.lstrip().startswith("#") for line in lines]
    commands = [line for line, comment in zip(lines, is_comment, strict=True) if not comment]
    if "<<" in script or any(line.endswith(("\\", "|")) or not shell.is_closed(_parted(line)[0]) for line in commands):
        return script
    kept = []
    for index, line in enumerate(lines):
        if is_comment[index]:
            continue
        command, remark = _parted(line.strip())
        # A comment speaks of the line below it, unless the script puts its comments after their commands.
        is_above = index > 0 and is_comment[index - 1] and (is_comment[0] or not is_comment[-1])
        is_below = index + 1 < len(lines) and is_comment[index + 1] and is_comment[-1] and not is_comment[0]
        remark += lines[index - 1] if is_above else lines[index + 1] if is_below else ""
        kept.append(line[: len(line) - len(line.lstrip())] + searches.as_meant(command, remark))
    return "\n".join(kept)


def _parted(line: str) -> tuple[str, str]:
    """A line as its command and the remark after the command."""
    bare = line[lead.end() :] if (lead := _LEAD_IN.match(line)) else line
    if (quoted := re.fullmatch(r"`([^`]+)`((?:[\s.:,][^`]*(?:`[^`]*`[^`]*)*)?)", bare)) and shell.is_command(quoted[1]):
        return quoted[1], quoted[2]
    remark = _REMARK.search(shell.masked(bare))
    command = bare[: remark.start()] if remark else bare
    if remark and remark[0].endswith("#"):
        return command if shell.is_command(command) else line[: len(line) - len(bare)] + command, bare[remark.end() :]
    is_argument = (
        re.search(r"(?:\becho\b[^;&|]*| -\w+)$", shell.masked(command)) and remark and len(remark[0].split()) < 2
    )
    return (command, bare[len(command) :]) if shell.is_command(command) and not is_argument else (line, "")
