"""Look for readers and regular expressions whose CPU time grows faster than their input.

    python -m tests.fuzz.growth [READER... | patterns]

Each is given one piece of text many times over, then four times as much, which should take four times as long.
"""

import ast
import contextlib
import gc
import inspect
import itertools
import re
import signal
import sys
import time
import traceback

from dodo_flow.base.lazy_pattern import lazy_pattern
from dodo_flow.base.memo import forget_all
from tests.fuzz import readers  # noqa: F401
from tests.fuzz.registry import READERS

PIECES = [
    *" \n\ta1#-*_`[(<>{|\\\"'/.,:&",
    *(
        " \n",
        "a ",
        "a\n",
        "a\n\n",
        "1.",
        "a.",
        "a/",
        "a-",
        "*a",
        "**/",
        "- ",
        "` ``",
        "[a](",
        "![",
        "<a ",
        "<!--",
        "/*",
    ),
    *(
        "- a\n",
        "- [ ] a\n",
        "- [ab] a\n",
        "## a\n",
        "```\n",
        "---\n",
        "| a |\n",
        "<!--\n-->\n",
        "a: b\n",
        '{"a":',
        "$(",
    ),
    *("### Requirement: a\n", "#### Scenario: a\n", "### Task 1: a\n", "<task>", "`a.py` ", "- [ ] T001 a\n", "a && "),
]
NUMBERED = [
    "- [ ] 1.%d a\n",
    "- [ ] T%d a, in a%d.py\n",
    "## a%d\n",
    "a%d: b\n",
    "- **D-%d:** a\n",
    "### Task %d: a\n",
    "### Requirement: a%d\nIt SHALL.\n#### Scenario: a\n- b\n",
    "#### Scenario: a%d\n- b\n",
    "<task><name>a%d</name><files>a%d.py</files></task>\n",
    "--a%d: #123;\n",
]
"""Pieces that differ each time. They are long, so ten times as much of them is given."""
SIZE = 4000
NOTICEABLE_SECONDS = 0.002
TOO_LONG_SECONDS = 1.5


class TooLongError(BaseException):
    pass


def _give_up(*_):
    raise TooLongError


def cpu_seconds(read, text, limit=TOO_LONG_SECONDS):
    """With the place where it was stopped, if it was."""
    forget_all()
    signal.signal(signal.SIGPROF, _give_up)
    signal.setitimer(signal.ITIMER_PROF, limit)
    started, place = time.perf_counter(), ""
    cpu = time.thread_time()
    try:
        read(text)
    except (TooLongError, Exception) as error:
        frames = [each for each in traceback.extract_tb(error.__traceback__) if "dodo_flow" in each.filename]
        place = " ".join(
            [type(error).__name__, *(f"{each.filename.rpartition('/')[2]}:{each.lineno}" for each in frames[-2:])]
        )
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return min(time.thread_time() - cpu, time.perf_counter() - started), place


def complaint(read, example, piece):
    def at(size, limit=TOO_LONG_SECONDS):
        times = size // len(piece)
        text = "".join(piece.replace("%d", str(n)) for n in range(times * 10)) if "%d" in piece else piece * times
        return cpu_seconds(read, example.replace("@@", text), limit)

    size, (before, place) = SIZE, at(SIZE)
    while not place and before > NOTICEABLE_SECONDS * (size // SIZE) ** 1.5:
        size *= 4
        after, place = at(size, max(TOO_LONG_SECONDS, 8 * before))  # A reader may be slow, and yet linear.
        if not place and after < 7 * before:
            return None
        before = after
    return place and f"{place} at {size} characters"


def _patterns_in(module):
    """Each pattern that the module names or spells out, and whether it is searched for or only matched."""
    source = inspect.getsource(module)
    for name, value in vars(module).items():
        if isinstance(value, re.Pattern | type(lazy_pattern(""))):
            yield name, value, re.search(rf"\b{name}\.(search|find|sub|split)", source)
    for call in ast.walk(ast.parse(source)):
        if isinstance(call, ast.Call) and (
            use := re.fullmatch(r"re\.(search|find\w+|sub|split|\w*match)", ast.unparse(call.func))
        ):
            with contextlib.suppress(NameError):  # One that is built from local values is left to its reader.
                pattern = re.compile(eval(ast.unparse(call.args[0]), vars(module)))
                yield f"line {call.lineno}", pattern, "match" not in use[1]


def patterns_in_use():
    """Each pattern by itself, also after its own words. Its caller may bound the text, so judge what this finds."""
    for module in [module for name, module in sys.modules.items() if name.startswith("dodo_flow.")]:
        for name, pattern, is_searched in _patterns_in(module):
            if isinstance(pattern.pattern, str):
                words = list(dict.fromkeys(re.findall(r"(?<!\\)<?[A-Za-z]{2,}", pattern.pattern)))[:6]
                examples = ["@@!", "a@@!", "\n- @@!", *(f"{word}@@!" for word in words)]
                pieces = [*PIECES, *(word + end for word in words for end in (" ", "(", "=", ">"))]
                yield (
                    f"{module.__name__} {name}",
                    pattern.findall if is_searched else pattern.fullmatch,
                    examples,
                    pieces,
                )


def main(names):
    subjects = [(name, *READERS[name], [*PIECES, *NUMBERED]) for name in names if name in READERS]
    subjects += patterns_in_use() if "patterns" in names else []
    gc.disable()
    complaints = 0
    for name, read, examples, pieces in subjects:
        cpu_seconds(read, examples[-1])  # Imports and caches.
        for example, piece in itertools.product(examples, pieces):
            if found := complaint(read, example, piece):
                complaints += 1
                print(f"{name}: {piece!r} in {example[-30:]!r}: {found}", flush=True)
                if name not in READERS:
                    break
            gc.collect(0)
    return bool(complaints)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or [*READERS, "patterns"]))
