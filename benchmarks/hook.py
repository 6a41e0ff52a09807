"""The pre-commit hook on a git copy of the largest sample tree, or of the tree named on the command line."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SAMPLES = Path(__file__).parents[2] / "shared/samples/openspec"
RUNS = 11
FRAMEWORK = """\
repos:
  - repo: local
    hooks:
      - {{id: it, name: it, language: system, entry: "{entry}", pass_filenames: false, always_run: true}}
"""


class Scratch:
    """A repository in a temporary folder, which sees none of the user's settings."""

    def __init__(self, home: Path) -> None:
        self.root = home / "project"
        self.root.mkdir()
        (home / ".gitconfig").write_text("[user]\nname = Benchmark\nemail = benchmark@example.invalid\n")
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.env = {"HOME": str(home), "PATH": path, "LANG": "C.UTF-8", "GIT_CONFIG_NOSYSTEM": "1"}
        self.run("git", "init", "-q")

    def run(self, *argv: str, exits: tuple[int, ...] = (0,)) -> str:
        done = subprocess.run(argv, cwd=self.root, env=self.env, capture_output=True, text=True)
        if done.returncode not in exits:
            raise RuntimeError(f"{' '.join(argv)}: {done.stdout}{done.stderr}")
        return done.stdout

    def commit(self) -> None:
        self.run("git", "add", "-A")
        self.run("git", "commit", "-qn", "-m", "Benchmark")

    def copy(self, tree: Path) -> None:
        shutil.copytree(tree, self.root, dirs_exist_ok=True, copy_function=shutil.copyfile)
        for folder, _, _ in os.walk(self.root):
            os.chmod(folder, 0o755)


def size_of(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*.md"))


def largest_sample() -> Path | None:
    return max((each.parent for each in SAMPLES.glob("*/openspec")), key=size_of, default=None)


def _medians(scratch: Scratch, commands: dict[str, list[str]], exits: tuple[int, ...]) -> dict[str, float]:
    """In turn, so that a busy moment falls on all alike."""
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(RUNS):
        for name, argv in commands.items():
            started = time.perf_counter()
            scratch.run(*argv, exits=exits)
            times[name].append(time.perf_counter() - started)
    return {name: statistics.median(each) for name, each in times.items()}


def manage_largest_change(scratch: Scratch) -> Path:
    """The largest change whose documents flow can adopt as they are. No call is allowed."""
    (scratch.root / "flow.yaml").write_text("limits: {calls: 0}\n")
    for change in sorted((scratch.root / "openspec/changes").glob("*/"), key=size_of, reverse=True):
        if json.loads(scratch.run("flow", "check", "tasks", "-c", change.name, "--json", exits=(0, 1, 3)))["ok"]:
            scratch.run("flow", "build", "tasks", "-c", change.name)
            return change
    raise RuntimeError("no change of this tree is valid")


def main(tree: Path | None = None) -> None:
    if (tree := tree or largest_sample()) is None:
        print("Skipped: ../shared/samples is absent.")
        return
    with tempfile.TemporaryDirectory() as home:
        scratch = Scratch(Path(home))
        scratch.copy(tree)
        scratch.commit()
        change = manage_largest_change(scratch)
        scratch.run("flow", "install", "hooks")
        (scratch.root / "real.yaml").write_text(FRAMEWORK.format(entry="dodo-flow check --staged"))
        (scratch.root / "empty.yaml").write_text(FRAMEWORK.format(entry="true"))
        scratch.commit()
        commands = {
            "flow's hook": [".git/hooks/pre-commit"],
            "under pre-commit": ["pre-commit", "run", "-c", "real.yaml"],
            "pre-commit alone": ["pre-commit", "run", "-c", "empty.yaml"],
        }
        cases = {
            "A source file": ([scratch.root / "code.py"], (0,)),
            "tasks.md of the largest valid change": ([change / "tasks.md"], (0,)),
            "Its proposal, which makes documents stale": ([change / "proposal.md"], (0, 1)),
            "The largest main spec": (
                [max(scratch.root.glob("openspec/specs/**/spec.md"), key=lambda file: file.stat().st_size)],
                (0, 1),
            ),
            "Every change and spec": (list(scratch.root.glob("openspec/**/*.md")), (0, 1)),
        }
        print(f"| Staged in {tree.name} | {' | '.join(commands)} |\n|---|{'---:|' * len(commands)}")
        for name, (files, exits) in cases.items():
            for file in files:
                with file.open("a") as text:
                    text.write("\nOne more sentence.\n")
            scratch.run("git", "add", "-A")
            medians = _medians(scratch, commands, exits).values()
            print(f"| {name} | {' | '.join(f'{each * 1000:.0f} ms' for each in medians)} |")
            scratch.run("git", "reset", "-q", "--hard")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:2]))
