"""flow beside OpenSpec 1.13.2, as whole processes, on each sample tree and on the largest one times ten."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.tools import install_openspec

SOURCE = Path(__file__).parents[1]
SAMPLES = SOURCE.parent / "shared/samples/openspec"
INSTALLED = SOURCE / ".tools/flow"
FLOW = str(INSTALLED / "bin/flow")
RUNS, RUNS_ON_TENFOLD = 5, 3
TENFOLD = "the largest, ten times"
COMMANDS = {
    "status": (["status"], ["status", "--all"]),
    "status --json": (["status", "--json"], ["status", "--all", "--json"]),
    "validate --all": (["validate", "--all"], ["validate", "--all"]),
}
"""Those that keep results."""
Turn = tuple[Callable[[], None], list[str]]
"""What is done first, and the command that is then timed."""


def nothing() -> None:
    pass


def install_flow(*, with_page: bool = False) -> None:
    """As a user would. The development environment has packages that slow every Python's start."""
    subprocess.run([sys.executable, "-m", "venv", INSTALLED], check=True)
    pip = [INSTALLED / "bin/pip", "install", "--quiet", "--disable-pip-version-check", SOURCE]
    subprocess.run(pip, env=os.environ | ({} if with_page else {"FLOW_SKIP_WEB": "1"}), check=True)


def copy(source: Path, destination: Path) -> Path:
    shutil.copytree(source, destination, copy_function=shutil.copyfile)
    for folder, _, _ in os.walk(destination):
        os.chmod(folder, 0o755)
    return destination


def trees(scratch: Path) -> Iterator[Path]:
    samples = [copy(each, scratch / each.name) for each in sorted(SAMPLES.iterdir()) if each.is_dir()]
    yield from samples
    largest = max(samples, key=lambda tree: len(list(tree.rglob("*.md"))))
    tenfold = scratch / TENFOLD
    for number in range(10):
        for path in (largest / "openspec").glob("*/*/"):
            folder = copy(path, tenfold / "openspec" / path.parent.name / f"{path.name}-{number}")
            for capability in list(folder.glob("specs/*/")) if path.parent.name == "changes" else []:
                capability.rename(f"{capability}-{number}")
            # flow parses equal texts once, so copies that were the same would flatter it.
            for document in folder.rglob("*.md"):
                document.write_bytes(document.read_bytes() + b"\n" * number)
    yield tenfold


def run_once(argv: list[str], tree: Path, home: Path) -> tuple[float, int]:
    """Wall seconds and peak megabytes."""
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "OPENSPEC_TELEMETRY": "0", "DO_NOT_TRACK": "1"}
    started = time.perf_counter()
    child = subprocess.Popen(argv, cwd=tree, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    # Some samples are invalid, for which both programs exit 1.
    if child.returncode not in (0, 1):
        raise RuntimeError(f"{argv} exited {child.returncode} in {tree}")
    return time.perf_counter() - started, usage.ru_maxrss // 1024


def medians(turns: list[Turn], tree: Path, home: Path) -> list[float]:
    """The commands take turns, so that a busy machine slows them all. The first round only warms the caches."""
    rounds = []
    for _ in range((RUNS_ON_TENFOLD if tree.name == TENFOLD else RUNS) + 1):
        rounds.append([])
        for prepare, argv in turns:
            prepare()
            rounds[-1].append(run_once(argv, tree, home)[0] * 1000)
    return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]


def cell(theirs: float, *ours: float) -> str:
    return f"**{', '.join(f'{theirs / mine:.1f}' for mine in ours)}** ({theirs / 1000:.2f}s)"


def compare_reading(ours: list[str], theirs: list[str], tree: Path, home: Path) -> list[float]:
    """The peer's time, then flow's with nothing kept, after an edit, and run again."""
    # Of a change with open tasks if there is one, since `status` does not assess the others.
    unfinished = {each.parent for each in tree.glob("openspec/changes/*/tasks.md") if b"- [ ]" in each.read_bytes()}
    deltas = tree.glob("openspec/changes/*/specs/*/spec.md")
    edited = min(deltas, key=lambda delta: (delta.parents[2] not in unfinished, delta))

    def forget() -> None:
        shutil.rmtree(home / ".cache", ignore_errors=True)

    def edit() -> None:
        edited.write_bytes(edited.read_bytes() + b"\n")

    return medians([(nothing, theirs), (forget, ours), (edit, ours), (nothing, ours)], tree, home)


def compare_archiving(peer: str, tree: Path, home: Path) -> list[float]:
    def archives(name: str) -> bool:
        return subprocess.run([FLOW, "archive", name, "-n"], cwd=tree, capture_output=True).returncode == 0

    changes = sorted(each.parent.name for each in tree.glob("openspec/changes/*/specs"))
    name = next(filter(archives, changes))
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
    for arguments in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qnm", "Start"]):
        subprocess.run(["git", *arguments], cwd=tree, check=True)

    def reset() -> None:
        subprocess.run("git reset -q --hard && git clean -fdq", shell=True, cwd=tree, check=True)

    return medians([(reset, [program, "archive", name, "--yes"]) for program in (peer, FLOW)], tree, home)


def main() -> None:
    if not SAMPLES.is_dir():
        print("Skipped: ../shared/samples/openspec is absent.")
        return
    install_flow()
    peer = install_openspec()
    print("| Tree, changes |", *(f"`{name}` |" for name in (*COMMANDS, "list", "archive")))
    print("|---|" + "--:|" * (len(COMMANDS) + 2))
    validating = {}
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        for tree in list(trees(home)):
            changes = len(list(tree.glob("openspec/changes/*/")))
            times = {
                command: compare_reading([FLOW, *ours], [peer, *theirs], tree, home)
                for command, (ours, theirs) in COMMANDS.items()
            }
            times["list"] = medians([(nothing, [program, "list"]) for program in (peer, FLOW)], tree, home)
            times["archive"] = compare_archiving(peer, tree, home)
            print(f"| {tree.name}, {changes} |", *(f"{cell(*each)} |" for each in times.values()), flush=True)
            validating[changes] = times["validate --all"][1]
    *_, largest, tenfold = (validating[changes] for changes in sorted(validating))
    print(f"\nWith nothing kept, `validate --all` takes {tenfold / largest:.1f} times as long on ten times the tree.")


if __name__ == "__main__":
    main()
