"""Fuzz the readers with atheris, which is not among the dev dependencies: `pip install atheris`.

    python -m tests.fuzz.fuzz [READER...] [-max_total_time=60] [other libFuzzer flags]

Each distinct fault is printed once, with its input, and the run goes on.
"""

import sys
import tempfile
import traceback
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["dodo_flow"]):
    from tests.fuzz.readers import READERS

from dodo_flow.base.files import bundled, decode
from tests.fuzz.growth import PIECES
from tests.plans import examples as plans

NAMES = [each for each in sys.argv[1:] if not each.startswith("-")] or list(READERS)
PLANS = [text for name, text in vars(plans).items() if name.isupper() and isinstance(text, str)]
seen = set()


def try_input(data):
    """The first byte chooses the reader, and the second which of its examples the rest goes into."""
    first, second = data[:2].ljust(2)
    read, examples = READERS[name := NAMES[first % len(NAMES)]]
    text = examples[second % len(examples)].replace("@@", decode("input", data[2:].decode(errors="ignore").encode()))
    try:
        read(text)
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        if (fault := (type(error), place.filename, place.lineno)) not in seen:
            seen.add(fault)
            print(f"FAULT in {name}: {error!r} at {place.filename}:{place.lineno}\n  {text!r}", flush=True)


def write_seeds(folder):
    templates = [file.read_text() for file in sorted((bundled("templates") / "documents").glob("*.md"))]
    for number, name in enumerate(NAMES):
        examples = [example.replace("@@", piece) for example in READERS[name][1] for piece in ["a", *PIECES[::7]]]
        seeds = [(0, text) for text in (*examples, *templates, *PLANS)]
        seeds += [(which, piece) for which in range(len(READERS[name][1])) for piece in PIECES[::5]]
        for index, (which, text) in enumerate(seeds):
            (folder / f"{name}-{index}").write_bytes(bytes([number, which]) + text.encode())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus:
        write_seeds(Path(corpus))
        flags = [each for each in sys.argv[1:] if each.startswith("-")]
        atheris.Setup([sys.argv[0], corpus, "-max_len=3000", "-max_total_time=60", "-timeout=60", *flags], try_input)
        atheris.Fuzz()
