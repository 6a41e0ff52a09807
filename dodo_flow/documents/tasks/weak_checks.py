"""Telling a check that passes whatever happens. This reads only a command's outline, and is silent when in doubt."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec import Struct

from dodo_flow.base.commands import Check
from dodo_flow.base.errors import Fault
from dodo_flow.documents.tasks.task import Task

_ALWAYS_PASS = ("true", ":", "echo", "printf", "sleep", "cd", "pwd", "break", "continue")
_FILTERS = ("tail", "head", "tee", "cat", "wc", "sort", "uniq", "cut", "tr", "less", "more", "sed", *_ALWAYS_PASS)
_TEXT = re.compile(r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*+"|`[^`]*`|(?<!\S)#[^\n]*""", re.DOTALL)
_EXPANSION = re.compile(r"[$<>]\([^()]*\)|\$\{[^{}]*\}|\(\([^()]*\)\)")
_TOKEN = re.compile(r"&&|\|\||;;|[;\n|()]|(?:[<>]&|&>|[^\s;|&()])+|&")
_MAX_NESTING = 8

_CLOSERS = {"if": "fi", "case": "esac", "for": "done", "while": "done", "until": "done", "{": "}", "(": ")"}
_BEFORE_A_COMMAND = ("&&", "||", ";", "\n", "|", "&", "!")
# A compound command that passes whatever happens in it is left in the outline as this mark and its first word.
_PASSES = "\0"
_ONE_LINER = re.compile(r"(?:python[\d.]*|node|ruby|perl) +-[ce] +_")
_FAILS_ITSELF = re.compile(r"assert|exit|raise|throw|\bdie\b|abort", re.IGNORECASE)


class _Compound(Struct):
    """An `if`, a `case`, a loop or a group that is being read. Its status is that of one of its `bodies`."""

    opener: str
    bodies: list[list[str]]
    in_body: bool


def weak_checks(tasks: Sequence[Task]) -> Iterator[Fault]:
    remedy = "Leave its exit status alone, or say what it must print with `stdout_matches`."
    for number, task in enumerate(tasks):
        for index, check in enumerate(task.checks):
            if why := weakness(check):
                yield (number, "checks", index), f"a check of task '{task.id}' {why}", remedy


@lru_cache(maxsize=4096)
def weakness(check: Check) -> str | None:
    """Why the check proves nothing, or less than it seems to."""
    if check.exit_code or check.stdout_matches or check.stdout_not_matches or check.stderr_matches:
        return None
    script = check.run.strip()
    if wrapped := re.fullmatch(r"""(?:ba)?sh -l?c '((?:[^']|'"'"')*+)'""", script):
        script = wrapped[1].replace("'\"'\"'", "'")
    outline = _outline(script)
    if not outline:
        return "cannot fail: it runs nothing"
    if re.search(r"<<|\btrap ", outline) or re.search(r"\bexit[ \t]+[^0\s]|PIPESTATUS", script):
        return None
    if _ONE_LINER.fullmatch(outline) and re.search(r"\bFAIL", script) and not _FAILS_ITSELF.search(script):
        return "prints FAIL, and exits 0 all the same"
    stops_early = re.search(r"\bset -\w*e|\bset -o errexit", outline) is not None
    filters = () if "pipefail" in outline else _FILTERS
    outline, forgets_turns = _without_compounds(outline, stops_early, filters)
    counted = _counted(outline, stops_early)
    pipelines = [each for statement in counted for each in re.split(r"&&|\|\|", statement)]
    hidden = next((_last_program(each) for each in pipelines if _ends_in_filter(each, filters)), None)
    if not counted or any(_can_fail(statement, filters) for statement in counted):
        if forgets_turns:
            return "hides a failure: the status of a loop is that of its last turn"
        return hidden and f"hides a failure: the status of a pipe is that of `{hidden}`"
    if hidden:
        return f"cannot fail: the status of a pipe is that of `{hidden}`"
    if counted[-1].endswith("&"):
        return "cannot fail: it runs in the background"
    if (last := _last_program(pipelines[-1])).startswith(_PASSES):
        return f"cannot fail: its `{last[1:]}` exits 0 whichever way it goes"
    return f"cannot fail: it ends in `{last}`"


def _outline(script: str) -> str:
    """The script with each quotation and each expansion as one word, and one line for each statement."""
    outline = _TEXT.sub(lambda found: " " if found[0][0] == "#" or found[0] == "\\\n" else "_", script)
    for _ in range(_MAX_NESTING):
        outline = _EXPANSION.sub("_", outline)
    return re.sub(r"(&&|\|)[ \t]*\n\s*", r"\1 ", outline).strip()


def _counted(outline: str, stops_early: bool) -> list[str]:
    """The statements whose failure would be the script's."""
    statements = [each.strip() for each in re.split(r"[;\n]", outline) if each.strip()]
    return [each for each in statements if not each.startswith("set ")] if stops_early else statements[-1:]


def _without_compounds(outline: str, stops_early: bool, filters: tuple[str, ...]) -> tuple[str, bool]:
    """The outline with each compound command as one word, and whether a loop forgets a turn that fails."""
    open_ones = [_Compound("", [[]], in_body=True)]
    forgets_turns, starts_command = False, True
    for token in _TOKEN.findall(outline):
        inner = open_ones[-1]
        is_pattern = inner.opener == "case" and not inner.in_body
        if token == _CLOSERS.get(inner.opener) and (starts_command or token == ")"):
            open_ones.pop()
            statements = (each for body in inner.bodies for each in _counted(" ".join(body), stops_early))
            can_fail = any(_can_fail(each, filters) for each in statements)
            forgets_turns |= can_fail and inner.opener == "for" and not stops_early and "break" not in inner.bodies[-1]
            if open_ones[-1].in_body:
                open_ones[-1].bodies[-1].append("_" if can_fail else _PASSES + inner.opener)
            starts_command = False
        elif starts_command and token in _CLOSERS and not is_pattern:
            is_group = token in ("{", "(")
            open_ones.append(_Compound(token, [[]] if is_group else [], in_body=is_group))
        elif inner.opener and ((starts_command and token in ("then", "else", "do")) or (is_pattern and token == ")")):
            inner.bodies.append([])
            inner.in_body = starts_command = True
        elif inner.opener and ((starts_command and token == "elif") or token == ";;"):
            inner.in_body, starts_command = False, True
        elif token in ("(", ")") and not is_pattern:
            return "_", False  # A function or an array, which this does not read.
        else:
            if inner.in_body:
                inner.bodies[-1].append(token)
            starts_command = token in _BEFORE_A_COMMAND
    return (" ".join(open_ones[0].bodies[0]), forgets_turns) if len(open_ones) == 1 else ("_", False)


def _can_fail(statement: str, filters: tuple[str, ...]) -> bool:
    can_fail = False
    parts = re.split(r"(&&|\|\|)", statement)
    for operator, pipeline in zip(["&&", *parts[1::2]], parts[::2], strict=True):
        if "|" in pipeline:
            is_swallowed = bool(filters) and _last_program(pipeline).startswith(_PASSES) and "!" not in pipeline.split()
            own = not (_ends_in_filter(pipeline, filters) or is_swallowed)
        else:
            own = not _always_passes(pipeline)
        can_fail = can_fail or own if operator == "&&" else can_fail and own
    return can_fail and not statement.endswith("&")


def _always_passes(command: str) -> bool:
    program = _last_program(command)
    is_plain_assignment = re.fullmatch(r"\w+=\d*", command.strip()) is not None
    return (
        program in _ALWAYS_PASS
        or program.startswith(_PASSES)
        or is_plain_assignment
        or command.split() == ["exit", "0"]
    )


def _ends_in_filter(pipeline: str, filters: tuple[str, ...]) -> bool:
    return "|" in pipeline and not pipeline.lstrip().startswith("!") and _last_program(pipeline) in filters


def _last_program(pipeline: str) -> str:
    return next(iter(pipeline.rpartition("|")[2].split()), "").rpartition("/")[2]
