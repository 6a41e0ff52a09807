"""Telling a check that passes whatever happens. This reads only a command's outline, and is silent when in doubt."""

import re
from collections.abc import Iterator, Sequence

from dodo_flow.base.commands import Check
from dodo_flow.documents.task import Fault, Task

_ALWAYS_PASS = ("true", ":", "echo", "printf", "sleep", "cd", "pwd")
_FILTERS = ("tail", "head", "tee", "cat", "wc", "sort", "uniq", "cut", "tr", "less", "more", "sed", *_ALWAYS_PASS)
_TEXT = re.compile(r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*+"|`[^`]*`|(?<!\S)#[^\n]*""", re.DOTALL)
_GROUP = re.compile(r"\([^(){}]*\)|\{[^(){}]*\}")
_MAX_NESTING = 8


def weak_checks(tasks: Sequence[Task]) -> Iterator[Fault]:
    remedy = "Leave its exit status alone, or say what it must print with `stdout_matches`."
    for number, task in enumerate(tasks):
        for index, check in enumerate(task.checks):
            if why := weakness(check):
                yield (number, "checks", index), f"a check of task '{task.id}' {why}", remedy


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
    if "<<" in outline or re.search(r"\bexit[ \t]+[^0\s]|PIPESTATUS", script):
        return None
    statements = [each.strip() for each in re.split(r"[;\n]", outline) if each.strip()]
    stops_early = re.search(r"\bset -\w*e", outline)
    counted = [each for each in statements if not each.startswith("set ")] if stops_early else statements[-1:]
    filters = () if "pipefail" in outline else _FILTERS
    pipelines = [each for statement in counted for each in re.split(r"&&|\|\|", statement)]
    hidden = next((_last_program(each) for each in pipelines if _ends_in_filter(each, filters)), None)
    if not counted or any(_can_fail(statement, filters) for statement in counted):
        return hidden and f"hides a failure: the status of a pipe is that of `{hidden}`"
    if hidden:
        return f"cannot fail: the status of a pipe is that of `{hidden}`"
    if counted[-1].endswith("&"):
        return "cannot fail: it runs in the background"
    return f"cannot fail: it ends in `{_last_program(pipelines[-1])}`"


def _outline(script: str) -> str:
    """The script with each quotation and each group in brackets as one word, and one line for each statement."""
    outline = _TEXT.sub(lambda found: " " if found[0][0] == "#" or found[0] == "\\\n" else "_", script)
    for _ in range(_MAX_NESTING):
        outline = _GROUP.sub("_", outline)
    return re.sub(r"(&&|\|)[ \t]*\n\s*", r"\1 ", outline).strip()


def _can_fail(statement: str, filters: tuple[str, ...]) -> bool:
    can_fail = False
    parts = re.split(r"(&&|\|\|)", statement)
    for operator, pipeline in zip(["&&", *parts[1::2]], parts[::2], strict=True):
        if "|" in pipeline:
            own = not _ends_in_filter(pipeline, filters)
        else:
            own = _last_program(pipeline) not in _ALWAYS_PASS and pipeline.split() != ["exit", "0"]
        can_fail = can_fail or own if operator == "&&" else can_fail and own
    return can_fail and not statement.endswith("&")


def _ends_in_filter(pipeline: str, filters: tuple[str, ...]) -> bool:
    return "|" in pipeline and not pipeline.lstrip().startswith("!") and _last_program(pipeline) in filters


def _last_program(pipeline: str) -> str:
    return next(iter(pipeline.rpartition("|")[2].split()), "").rpartition("/")[2]
