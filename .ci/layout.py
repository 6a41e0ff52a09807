"""Fails if the source has an import cycle, even for types, an overfull folder, or many class names defined twice."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import grimp

PACKAGE = Path(__file__).parents[1] / "dodo_flow"
MOST_MODULES = 20
MOST_REPEATED_NAMES = 10


def faults() -> Iterator[str]:
    graph = grimp.build_graph(PACKAGE.name, cache_dir=None)
    try:
        TopologicalSorter({name: graph.find_modules_directly_imported_by(name) for name in graph.modules}).prepare()
    except CycleError as error:
        yield f"These import each other: {' <- '.join(error.args[1])}"
    files = list(PACKAGE.rglob("*.py"))
    for folder, count in Counter(file.parent for file in files).items():
        if count > MOST_MODULES and folder != PACKAGE / "cli/commands":
            yield f"{folder} has {count} modules, and may have {MOST_MODULES}."
    classes = Counter(name for file in files for name in re.findall(r"(?m)^class (\w+)", file.read_text("utf-8")))
    if len(repeated := [name for name, count in classes.items() if count > 1]) > MOST_REPEATED_NAMES:
        yield f"Over {MOST_REPEATED_NAMES} class names have several meanings: {', '.join(repeated)}"


sys.exit("\n".join(faults()) or 0)
