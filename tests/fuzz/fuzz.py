"""Fuzz the readers with atheris, which is not among the dev dependencies: `pip install atheris`.

    python -m tests.fuzz.fuzz [NAME...] [--seconds 60]

The names are those of the functions in readers.py and properties.py. Each distinct fault is printed once, with
an input that has been cut down, and the run goes on. A table of the inputs tried comes last.
"""

import argparse
import os
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["dodo_flow.base", "dodo_flow.documents", "dodo_flow.store"]):
    from tests.fuzz import properties, readers  # noqa: F401

from dodo_flow.base.files import bundled, decode
from tests.fuzz.growth import PIECES
from tests.fuzz.registry import READERS
from tests.support import plans

FAULTS_SHOWN_PER_PLACE = 4
TOKENS = [
    *PIECES,
    *("\xa0", "\u2028", "\x0c", "\x85", "\ufeff", "\0", "²", "٣", "İ", "中", "-->", "~~~\n", "\n> ", "\n    ", "../"),
    *("</task>", "</action>", "<automated>", "&amp;", "{9999999999}", "(?i)", "&a ", "*a", "!!", "? ", ": ", "|\n"),
]


def fault_in(name, example, piece):
    """The kind of error and the place that raised it, if any."""
    try:
        READERS[name][0](decode("input", example.replace("@@", piece).encode()).lstrip("\ufeff"))
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        place = next(each for each in reversed(frames) if "dodo_flow" in each.filename or "fuzz" in each.filename)
        return f"{name}: {type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
    return None


def cut_down(name, example, piece, fault):
    size = len(piece)
    while size:
        start = 0
        while start < len(piece):
            shorter = piece[:start] + piece[start + size :]
            piece, start = (shorter, start) if fault_in(name, example, shorter) == fault else (piece, start + size)
        size //= 2
    return piece


class Campaign:
    """It is timed in CPU seconds, so that a busy machine tries as many inputs as a quiet one."""

    def __init__(self, names, seconds):
        self.names, self.deadline = names, time.process_time() + seconds
        self.tried, self.faults, self.shown = Counter(), Counter(), set()

    def try_input(self, data):
        """The first byte chooses the reader, and the second which of its examples the rest goes into."""
        first, second = data[:2].ljust(2)
        examples = READERS[name := self.names[first % len(self.names)]][1]
        example, piece = examples[second % len(examples)], data[2:].decode(errors="ignore")
        self.tried[name] += 1
        if fault := fault_in(name, example, piece):
            self.faults[fault, example] += 1
            if self.faults[fault, example] <= FAULTS_SHOWN_PER_PLACE:
                self.show(f"FAULT in {fault}\n  {cut_down(name, example, piece, fault)!r} in {example[-70:]!r}")
        if time.process_time() > self.deadline:
            self.show("\n".join(f"{count:>9,} {name}" for name, count in sorted(self.tried.items())))
            os._exit(bool(self.faults))  # libFuzzer would report an exception as a crash.

    def show(self, text):
        if text not in self.shown:
            self.shown.add(text)
            print(text, flush=True)


def write_seeds(folder, names):
    templates = [file.read_text() for file in sorted((bundled("templates") / "documents").glob("*.md"))]
    whole = [*templates, *(text for name, text in vars(plans).items() if name.isupper() and isinstance(text, str))]
    for number, name in enumerate(names):
        examples = READERS[name][1]
        seeds = [(0, text) for text in (*(example.replace("@@", "a") for example in examples), *whole)]
        seeds += [(which, piece) for which in range(len(examples)) for piece in TOKENS]
        for index, (which, text) in enumerate(seeds):
            (folder / f"{name}-{index}").write_bytes(bytes([number, which]) + text.encode())


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    names = options.names or list(READERS)
    # The process ends abruptly, so one folder is used over and over.
    folder = Path(tempfile.gettempdir(), f"flow-fuzz-{os.getuid()}")
    (corpus := folder / str(hash(tuple(map(list(READERS).index, names))))).mkdir(parents=True, exist_ok=True)
    write_seeds(corpus, names)
    (folder / "tokens").write_text(
        "".join('"\\x' + each.encode().hex(" ").replace(" ", "\\x") + '"\n' for each in TOKENS)
    )
    flags = [f"-dict={folder}/tokens", f"-artifact_prefix={folder}/", "-max_len=1500", "-timeout=120", "-verbosity=0"]
    atheris.Setup(["fuzz", str(corpus), *flags], Campaign(names, options.seconds).try_input)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
