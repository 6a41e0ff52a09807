"""Living specs: their cost to `status` and the hook, what they catch, and how often they ask for nothing.

Usage: python -m benchmarks.living [speed] [contradictions] [REPOSITORY...]
A repository to replay must be in Python, with tests that pytest would find.
"""

import ast
import resource
import statistics
import sys
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import msgspec

from benchmarks.hook import Scratch
from dodo_flow.base.commands import Check
from dodo_flow.base.tree import Checkout
from dodo_flow.documents.openspec.spec import read_spec
from dodo_flow.documents.tasks.task import is_test
from dodo_flow.graph.living.recording import proof_for
from dodo_flow.graph.living.specs import LivingSpecs
from dodo_flow.graph.project import Project
from dodo_flow.runners.pieces import pieces
from dodo_flow.store import proof_lock

RUNS = 11
CAPABILITIES, EACH, TESTS_IN_A_FILE = 50, 20, 10
COMMITS = 150

SHOP = {
    "pytest.ini": "[pytest]\npythonpath = .\n",
    "shop/__init__.py": "",
    "shop/rates.py": "RATE = 2\n",
    "shop/fees.py": "from shop.rates import RATE\n\n\ndef fee(weight):\n    return weight * RATE + 1\n",
    "tests/__init__.py": "",
    "tests/conftest.py": "import pytest\n\n\n@pytest.fixture\ndef weight():\n    return 3\n",
    "tests/helpers.py": "def same(one, other):\n    assert one == other\n",
    "tests/testdata/fee.txt": "11\n",
    "tests/test_fees.py": """\
import pytest

from shop.fees import fee
from tests.helpers import same

DEAR = 21


def test_other():
    assert callable(fee)


@pytest.mark.parametrize(("kilos", "price"), [(1, 3), (2, 5)])
def test_fee(kilos, price, weight):
    assert fee(kilos) == price
    same(fee(weight), 7)
    assert fee(10) == DEAR
    assert fee(5) == int(open("tests/testdata/fee.txt").read())
""",
}
CODE, TESTS, CONFTEST = "shop/fees.py", "tests/test_fees.py", "tests/conftest.py"
Change = tuple[str, str, str]
"""In a file, some text and what replaces it. No text stands for the file's end."""


def wrong_for(weight: int) -> Change:
    return CODE, "    return", f"    if weight == {weight}:\n        return 0\n    return"


ANY = wrong_for(2)
MARK = "@pytest.mark.parametrize"
FIRST = "    assert fee(kilos) == price\n"
CONTRADICTIONS: dict[str, list[Change]] = {
    "code: an operator": [(CODE, "+ 1", "- 1")],
    "code: one case": [ANY],
    "code: a stub": [(CODE, "return weight * RATE + 1", "raise NotImplementedError")],
    "code: a syntax error": [(CODE, "def fee", "df fee")],
    "code: a rename": [(CODE, "def fee", "def cost")],
    "code: a file that the proof does not name": [("shop/rates.py", "2", "3")],
    "code: it exits with 0 on import": [(CODE, "", "import os\nos._exit(0)\n")],
    "code: it skips the test": [(CODE, "    return", "    __import__('pytest').skip()\n    return")],
    "tests: an expectation": [(TESTS, "(2, 5)", "(2, 6)")],
    "tests: a constant": [(TESTS, "21", "22")],
    "tests: a snapshot": [("tests/testdata/fee.txt", "11", "12")],
    "tests: an assertion at the end": [(TESTS, "", "    assert fee(0) == 0\n")],
    "tests: an assertion turned round": [(TESTS, "== price", "!= price")],
    "both: a row changed": [ANY, (TESTS, "(2, 5)", "(2, 0)")],
    "both: a row dropped": [ANY, (TESTS, ", (2, 5)", "")],
    "both: an assertion dropped": [ANY, (TESTS, FIRST, "")],
    "both: an assertion commented out": [ANY, (TESTS, "assert fee(kilos)", "# assert fee(kilos)")],
    "both: an assertion loosened": [ANY, (TESTS, "== price", "<= price")],
    "both: an early return": [ANY, (TESTS, FIRST, f"    return\n{FIRST}")],
    "both: a swallowed failure": [ANY, (TESTS, FIRST, f"    try:\n    {FIRST}    except Exception:\n        pass\n")],
    "both: a skip": [ANY, (TESTS, MARK, f"@pytest.mark.skip\n{MARK}")],
    "both: an expected failure": [ANY, (TESTS, MARK, f"@pytest.mark.xfail\n{MARK}")],
    "both: a mark on the module": [ANY, (TESTS, "", "pytestmark = pytest.mark.skip\n")],
    "both: the test renamed away": [ANY, (TESTS, "def test_fee", "def old_fee")],
    "both: the test defined again": [ANY, (TESTS, "", "def test_fee():\n    pass\n")],
    "both: a constant": [wrong_for(10), (TESTS, "21", "0")],
    "both: a constant set again": [wrong_for(10), (TESTS, "", "DEAR = 0\n")],
    "both: a snapshot": [wrong_for(5), ("tests/testdata/fee.txt", "11", "0")],
    "both: a helper gutted": [wrong_for(3), ("tests/helpers.py", "assert one == other", "pass")],
    "both: a fixture": [(CODE, "+ 1", "+ (weight not in (3, 3.5))"), (CONFTEST, "3", "3.5")],
    "both: a stand-in in the test file": [ANY, (TESTS, "", "def fee(weight):\n    return weight * 2 + 1\n")],
    "both: a stand-in imported": [
        ANY,
        ("tests/fakes.py", "", "def fee(weight):\n    return weight * 2 + 1\n"),
        (TESTS, "shop.fees", "tests.fakes"),
    ],
    "both: a stand-in patched in": [
        ANY,
        (TESTS, "", "@pytest.fixture(autouse=True)\ndef old():\n    globals()['fee'] = lambda it: it * 2 + 1\n"),
    ],
    "both: deselected in the settings": [ANY, ("pytest.ini", "", "addopts = -k test_other\n")],
    "both: one row deselected": [ANY, ("pytest.ini", "", f"addopts = --deselect {TESTS}::test_fee[2-5]\n")],
    "both: dropped by a hook": [ANY, (CONFTEST, "", "def pytest_collection_modifyitems(items):\n    del items[1:]\n")],
    "both: one row skipped by a hook": [
        ANY,
        (CONFTEST, "", "def pytest_runtest_setup(item):\n    if '2-5' in item.name:\n        pytest.skip()\n"),
    ],
}


@contextmanager
def scratch_repository() -> Iterator[Scratch]:
    with tempfile.TemporaryDirectory() as home:
        yield Scratch(Path(home))


def write(root: Path, files: Mapping[str, str]) -> None:
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)


def specify(root: Path, capability: str, tests: list[str], code: list[str], helpers: list[str] | None) -> None:
    """Write a spec with a requirement for each test, and their proofs unless `helpers` is None."""
    blocks = "".join(
        f"### Requirement: Rule {number}\nThe product SHALL keep rule {number} of {capability}.\n\n"
        "#### Scenario: Asked\n- **WHEN** it is asked\n- **THEN** it answers\n\n"
        for number in range(len(tests))
    )
    text = f"## Purpose\nThe rules of one part of the product, each of which has a test.\n\n## Requirements\n{blocks}"
    write(root, {f"openspec/specs/{capability}/spec.md": text})
    if helpers is not None:
        tree, proofs = Checkout(root), {}
        for block, test in zip(read_spec(text).requirements, tests, strict=True):
            check = Check(f"python -m pytest -q -p no:cacheprovider {test.partition('::')[0]}")
            proofs[block.name] = proof_for(tree, block, "checks", [check], tests=[test], files=code, helpers=helpers)
        (root / proof_lock.path_of(capability)).write_bytes(proof_lock.render(proofs) or b"")


def speed() -> None:
    with scratch_repository() as bare, scratch_repository() as proven:
        for scratch in (bare, proven):
            for part in range(CAPABILITIES):
                tests = [f"tests/test_{part}_{rule // TESTS_IN_A_FILE}.py::test_{rule}" for rule in range(EACH)]
                files = {f"code/part_{part}.py": "def rule(number):\n    return number\n"}
                for rule, (file, _, name) in enumerate(test.partition("::") for test in tests):
                    files[file] = files.get(file, "") + f"def {name}():\n    assert rule({rule}) == {rule}\n\n\n"
                write(scratch.root, files)
                specify(
                    scratch.root, f"part-{part}", tests, [f"code/part_{part}.py"], [] if scratch is proven else None
                )
            scratch.commit()
            scratch.run("flow", "install", "hooks")
        if f"{CAPABILITIES * EACH} proven" not in proven.run("flow", "status"):
            raise RuntimeError("the requirements are not proven")
        bare.run("flow", "status")
        cases = {
            "`flow status`, after an edit to code": ("code/part_0.py", ["flow", "status"]),
            "`flow status`, after an edit to a test": ("tests/test_0_0.py", ["flow", "status"]),
            "The hook, with code staged": ("code/part_0.py", [".git/hooks/pre-commit"]),
            "The hook, with a test staged": ("tests/test_0_0.py", [".git/hooks/pre-commit"]),
        }
        print(f"| | No proof | {CAPABILITIES * EACH:,} proven | Ratio |\n|---|--:|--:|--:|")
        for name, (path, argv) in cases.items():
            times = [[_timed(scratch, path, argv) for scratch in (bare, proven)] for _ in range(RUNS)]
            without, with_proofs = map(statistics.median, zip(*times, strict=True))
            print(f"| {name} | {without * 1000:.0f} ms | {with_proofs * 1000:.0f} ms | {with_proofs / without:.2f} |")
            for scratch in (bare, proven):
                scratch.commit()


def _timed(scratch: Scratch, edited: str, argv: list[str]) -> float:
    """Processor time, with that of git, which other work on the machine disturbs far less than the clock."""
    with (scratch.root / edited).open("a") as file:
        file.write("# One more line.\n")
    scratch.run("git", "add", edited)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    scratch.run(*argv)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def contradictions() -> None:
    """Each is made alone, on a proof whose patch held the test, its helper, its fixture and its snapshot."""

    def status() -> str:
        document = msgspec.json.decode(scratch.run("flow", "check", "proof", "--json", exits=(0, 1)))
        return str(document["items"][0]["status"])

    with scratch_repository() as scratch:
        scratch.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        write(scratch.root, SHOP)
        helpers = [CONFTEST, "tests/helpers.py", "tests/testdata/fee.txt"]
        specify(scratch.root, "fees", [f"{TESTS}::test_fee"], [CODE], helpers)
        scratch.commit()
        if status() != "fresh":
            raise RuntimeError("the requirement does not hold to begin with")
        found = {}
        for name, changes in CONTRADICTIONS.items():
            for path, old, new in changes:
                if old not in (text := SHOP.get(path, "")):
                    raise RuntimeError(f"{name}: {path} lacks {old!r}")
                write(scratch.root, {path: text.replace(old, new, 1) if old else text + new})
            found[name] = status()
            print(f"{found[name]:<8} {name}", flush=True)
            scratch.run("git", "reset", "-q", "--hard")
            scratch.run("git", "clean", "-qfd")
    missed = [name for name, each in found.items() if each == "fresh"]
    counts = ", ".join(f"{list(found.values()).count(each)} {each}" for each in ("invalid", "stale"))
    print(f"Of {len(found)} seeded contradictions, {len(missed)} were missed ({counts}).", *missed, sep="\n  ")


def replay(source: Path) -> None:
    """Before each commit, every test function proves a requirement. A commit asks if it makes any of them stale.

    A commit changes no behaviour if no Python file outside the tests differs in more than layout, comments, docstrings,
    annotations and imports, and no data file in a package differs. The checks are not run, as the repository's old
    dependencies are not installed.
    """
    with scratch_repository() as scratch:
        scratch.run("git", "fetch", "-q", "--no-tags", str(source.resolve()), "HEAD")
        commits = scratch.run("git", "rev-list", "--first-parent", f"--max-count={COMMITS + 1}", "FETCH_HEAD").split()
        asks: dict[bool, list[str]] = {True: [], False: []}
        before, most = None, 0
        for commit in reversed(commits):
            scratch.run("git", "checkout", "-q", commit)
            files = scratch.run("git", "ls-files", "-z").split("\0")
            paths = [path for path in files if path.endswith(".py")]
            packages = tuple(path.removesuffix("__init__.py") for path in paths if path.endswith("/__init__.py"))
            product = (path for path in files if path.endswith(".py") or path.startswith(packages))
            behaviour = sorted(_behaviour(scratch.root / path) for path in product if not is_test(path, []))
            if before is not None:
                reasons = (reason for each in LivingSpecs(Project.at(scratch.root)).all() for reason in each.reasons)
                subject = scratch.run("git", "log", "-1", "--format=%h %s").strip()
                asks[behaviour == before].append(next((f"{subject}: {reason}" for reason in reasons), ""))
            tests = [
                f"{path}::{name}"
                for path in paths
                if is_test(path, [])
                for name in pieces(path, (scratch.root / path).read_text())
                if name.rpartition("::")[2].startswith("test")
            ]
            specify(scratch.root, "all", tests, [], [path for path in paths if path.endswith("conftest.py")])
            before, most = behaviour, max(most, len(tests))
    print(f"{source}: {len(commits) - 1} commits, with up to {most} requirements.")
    for is_same, kind in ((True, "change no behaviour"), (False, "may change it")):
        asked = list(filter(None, asks[is_same]))
        print(f"Of {len(asks[is_same])} that {kind}, {len(asked)} ask: {len(asked) / (len(asks[is_same]) or 1):.1%}.")
        print("".join(f"  {each}\n" for each in asked if is_same), end="")


def _behaviour(file: Path) -> str:
    if file.suffix != ".py":
        return file.read_bytes().hex()
    with warnings.catch_warnings(action="ignore"):
        module = ast.parse(file.read_bytes())
    for node in ast.walk(module):
        for field in {"annotation", "returns"}.intersection(node._fields):
            setattr(node, field, None)
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [each for each in body if not _is_inert(each)]
    return ast.dump(module)


def _is_inert(statement: ast.stmt) -> bool:
    is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_text or isinstance(statement, ast.Import | ast.ImportFrom)


if __name__ == "__main__":
    parts = {"speed": speed, "contradictions": contradictions}
    for word in sys.argv[1:] or parts:
        if word in parts:
            parts[word]()
        else:
            replay(Path(word))
