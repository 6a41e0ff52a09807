"""Finding the checks of a plan that no patch can pass, before an agent is paid to try."""

import posixpath
import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from dodo_flow.base import patterns
from dodo_flow.base.commands import Check, as_checks
from dodo_flow.base.errors import FlowError
from dodo_flow.base.tree import Tree
from dodo_flow.documents.plans import shell
from dodo_flow.documents.plans.plan import Plan, fenced, paragraphs
from dodo_flow.documents.tasks.shell_syntax import syntax_error
from dodo_flow.documents.tasks.task import Task, is_protected, is_test

_START = r"(?:^|&& |; )"
# Each is looked for in the command with its quotations masked.
_OBSTACLES = {
    r"^(?:Run|Verify|Check|Confirm|Ensure|Open|Visit|Visual\w*|Inspect|Review|The|All|See|No|Same|Covered|TBD|TODO)"
    r"(?:[ :,]|$)": "it is a sentence, and no command",
    r"(?<![<\w])<[A-Za-z][\w-]*>|(?<!\$)\{\{ ?\w+ ?\}\}|(?<!\S)(?:\.\.\.|…)(?!\S)": "it has a placeholder",
    r"^(?!.*(?:\|\||&(?!&)(?<![>&]&)|\btimeout\b))(?:.*&& )?(?:(?:npm|pnpm|yarn|bun)(?: run)? (?:dev|serve|watch)(?!\S)"
    r"|tail -f |[^|]* --watch(?:All)?(?![\w=-])(?! false)|python3? -m http\.server)": "it never ends",
    rf"^(?!.*(?:\|\||\bexit (?:0|\$)|\n)).*{_START}(?:false|exit [1-9]\d*)$": "it always fails",
}
_FIRST_PROGRAM = re.compile(r"(?:cd \S+ && |! |\w+=[^\s$'\"`]* )*+([a-z][\w.-]*+)(?: |$)")
_BUILT_IN = [
    "cd",
    "set",
    "export",
    "unset",
    "exit",
    "exec",
    "eval",
    "command",
    "type",
    "trap",
    "umask",
    "ulimit",
    "if",
    "for",
    "while",
    "until",
    "case",
    "time",
    "read",
]
_RUNS_FILES = re.compile(r"(?:\S*/)?(?:(?:ba)?sh|python[\d.]*|pytest|node|ruby|npx|uv)")
_BUILT = re.compile(r"(?:^|/)(?:dist|build|out|target|coverage|node_modules|\.?venv)(?:/|$)")
_RUN_FILE = re.compile(r"([\w./-]+\.(?:py|sh|rb|[cm]?[jt]sx?))(?:::.*)?")


class _Need(Struct):
    """What a check asks of one path: that it is there and holds `text` or, if `is_negated`, the opposite."""

    path: str
    text: str = ""
    is_negated: bool = False
    is_tool: bool = False
    """A script that the check runs, or the folder that it runs in. No task is asked to supply such a thing."""


def mend_checks(plan: Plan, tree: Tree | None, *, may_drop: bool) -> None:
    """Make each check passable, or turn it into text. Without `may_drop` it stays as it is, with a warning."""
    tasks = plan.tasks
    writable: list[str] = []
    for index in range(len(tasks)):
        task = tasks[index]
        writable += task.writes or (["**"] if task.kind == "code" and not task.ticked else [])
        if task.ticked or task.kind not in ("code", "check"):
            continue
        for check in task.checks:
            why = _obstacle(check)
            if not why and tree and may_drop:
                why = _reach_files(plan, index, check, tree, writable)
            if why and may_drop:
                text = paragraphs(tasks[index].text, f"This is no check, as {why}:", fenced(check.run, "sh"))
                tasks[index] = replace(_without(tasks[index], check), text=text)
            if why:
                outcome = ", so it is only text now" if may_drop else ""
                plan.warnings.append(f"a check of task '{task.id}' cannot pass{outcome}: {why}")


def absent_programs(plan: Plan) -> list[str]:
    """The programs that the open tasks' checks start with, and that this machine does not have."""
    runs = (check.run for task in plan.tasks if not task.ticked for check in task.checks)
    names = dict.fromkeys(found[1] for run in runs if (found := _FIRST_PROGRAM.match(run)))
    return [name for name in names if name not in _BUILT_IN and not shutil.which(name)]


def _obstacle(check: Check) -> str | None:
    masked = shell.masked(check.run.strip())
    found = (why for sign, why in _OBSTACLES.items() if not check.exit_code and re.search(sign, masked))
    if "<<" not in masked and len(masked) < shell.MAX_COMMAND and (why := next(found, None)):
        return why
    if check.stdout_matches and check.stdout_matches == check.stdout_not_matches:
        return "it must both print and not print the same"
    return (error := syntax_error(check.run)) and f"the shell cannot parse it ({error})"


def _reach_files(plan: Plan, index: int, check: Check, tree: Tree, writable: list[str]) -> str | None:
    """Let the check's files be written in time: move it to the task that writes them, or widen its own task."""
    tasks = plan.tasks
    for need in _needs(check):
        # A runner may take the path from a package's folder, and another plan may write it first.
        if any(patterns.may_overlap(each, need.path) or each.endswith(f"/{need.path}") for each in writable):
            continue
        if _is_met(need, tree):
            continue
        task = tasks[index]
        later = (n for n in range(index + 1, len(tasks)) if patterns.matches(need.path, tasks[n].writes))
        if (writer := next(later, None)) is not None and tasks[writer].kind == "code" and not tasks[writer].ticked:
            tasks[writer] = replace(tasks[writer], checks=tuple(as_checks([*tasks[writer].checks, check])))
            tasks[index] = _without(task, check)
            plan.notes.append(f"A check of task {task.id} needs {need.path}, so it moved to task {tasks[writer].id}.")
            return None
        if plan.depends_on:
            continue
        if task.kind != "code" or need.is_tool or is_protected(need.path):
            return f"it needs {need.path} to be {'there' if need.is_tool else 'changed'}, and no task writes that"
        tasks[index] = replace(task, writes=(*task.writes, need.path))
        writable.append(need.path)
        plan.notes.append(f"Task {task.id} may also write {need.path}, since its check cannot pass otherwise.")
    return None


def _without(task: Task, check: Check) -> Task:
    return replace(task, checks=tuple(each for each in task.checks if each != check))


def _is_met(need: _Need, tree: Tree) -> bool:
    with suppress(FlowError):  # What cannot be read is left to the check itself.
        if tree.listing(need.path):
            return bool(need.text) or not need.is_negated
        data = tree.read(need.path)
        return (data is not None and need.text.encode() in data) != need.is_negated
    return True


def _needs(check: Check) -> Iterator[_Need]:
    """What the check plainly asks of files, up to its first step that could make some."""
    run, folder = re.sub(r" 2?> ?(?:&1|/dev/null)", "", check.run), check.cwd
    if check.exit_code or re.search(r"[;\n<>(]|\|\|", shell.masked(run)):
        return
    for step in shell.split_at("&&", run):
        try:
            words = shlex.split(step)
        except ValueError:
            return
        is_negated = "!" in words[:3]
        program, *rest = [word for word in words if word not in ("!", "]")] or [""]
        if "|" in shell.masked(step):
            return
        for need in _needs_of(program, rest, is_negated=is_negated):
            path = posixpath.normpath(posixpath.join(folder, need.path))
            if re.fullmatch(r"[\w.][\w./@+-]*\w", path) and not (_BUILT.search(path) or patterns.leaves_project(path)):
                yield replace(need, path=path)
        if program == "cd" and len(rest) == 1:
            folder = posixpath.join(folder, rest[0])
        if program not in ("cd", "echo", "test", "[", "grep"):
            return


def _needs_of(program: str, words: list[str], *, is_negated: bool) -> Iterator[_Need]:
    if program == "cd":
        yield from (_Need(word, is_tool=True) for word in words)
    elif program in ("test", "[") and len(words) == 2 and words[0] in ("-f", "-e", "-s", "-d"):
        yield _Need(words[1], is_negated=is_negated)
    elif program == "grep" and len(words) > 1 and all(re.fullmatch("-[qncrEFH]+", each) for each in words[:-2]):
        text = words[-2] if re.fullmatch(r"\w[\w :=,/-]*", words[-2]) else ""
        if (text or not is_negated) and not words[-2].startswith("-"):
            yield _Need(words[-1], text, is_negated)
    elif not is_negated and (_RUNS_FILES.fullmatch(program) or re.fullmatch(r"\./[\w/-]+\.sh", program)):
        for before, word in zip(["", program, *words], [program, *words], strict=False):
            is_value = before.startswith("-") and before not in ("-q", "-x", "-v", "-B", "--test")
            file = None if is_value else _RUN_FILE.fullmatch(word)
            is_run = word == program or (before == program and program not in ("npx", "uv"))
            if file and (is_run or is_test(file[1], [])):
                yield _Need(file[1], is_tool=not is_test(file[1], []))
