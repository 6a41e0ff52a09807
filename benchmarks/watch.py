"""`flow watch`: how soon staleness shows, what idling costs, memory over many edits, and calls for a burst."""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from benchmarks.hook import Scratch, largest_sample, manage_largest_change

EDITS = 1000
SAMPLE_EDITS = 50
BURST = 50
IDLE_SECONDS = 5
SETTLE_SECONDS = 1
SETTINGS = """\
workflow: notes
agents:
  default: {use: command, run: [sh, -c, 'echo >> "$HOME/calls"; cat "$FLOW_INPUTS" > "$FLOW_OUTPUTS"']}
workflows:
  notes:
    targets:
      draft: {in: request.md, out: draft.md}
"""


class Watching:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self._output = process.stdout or []
        self.process = psutil.Process(process.pid)

    def wait_for(self, label: str) -> None:
        if not any(line.startswith(label) for line in self._output):
            raise RuntimeError(f"flow watch ended before it said '{label}'")

    def delays(self, file: Path, edits: int) -> list[float]:
        """Each edit is new text, and is then taken back."""
        text, delays = file.read_text(), []
        for _ in range(edits):
            started = time.perf_counter()
            file.write_text(f"{text}\nAn edit at {started}.\n")
            self.wait_for("stale")
            delays.append(time.perf_counter() - started)
            file.write_text(text)
            self.wait_for("fresh")
        return delays

    def idle_cpu(self) -> float:
        time.sleep(0.5)
        return self.process.cpu_percent(IDLE_SECONDS)

    def megabytes(self) -> float:
        return self.process.memory_info().rss / 1e6


@contextmanager
def _watching(scratch: Scratch, *options: str) -> Iterator[Watching]:
    argv = ["flow", "watch", *options]
    with subprocess.Popen(
        argv, cwd=scratch.root, env=scratch.env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            watching = Watching(process)
            watching.wait_for("watching")
            yield watching
        finally:
            process.terminate()


def _spread(delays: list[float]) -> str:
    median, high = statistics.median(delays), statistics.quantiles(delays, n=20)[-1]
    return f"{median * 1000:.0f} ms (95%: {high * 1000:.0f} ms)"


def _small(home: Path) -> Iterator[tuple[str, str]]:
    scratch = Scratch(home)
    (scratch.root / "flow.yaml").write_text(SETTINGS)
    scratch.commit()
    scratch.run("flow", "new", "memo", "A sentence that stands for a line of a request.\n" * 100)
    scratch.run("flow", "build")
    request = scratch.root / "openspec/changes/memo/request.md"
    with _watching(scratch, "--status") as watching:
        delays, memory = watching.delays(request, 10), [watching.megabytes()]
        for _ in range(2):
            delays += watching.delays(request, EDITS // 2)
            memory.append(watching.megabytes())
        yield "Save to `stale`, one 5 KB input", _spread(delays)
        yield f"Memory after 0, {EDITS // 2} and {EDITS} edits", ", ".join(f"{each:.1f}" for each in memory) + " MB"
    (home / "calls").write_text("")
    with _watching(scratch, "--settle", str(SETTLE_SECONDS)) as watching:
        for number in range(BURST):
            request.write_text(f"Save {number}.\n")
            time.sleep(0.05)
        watching.wait_for("spent")
        yield "CPU when idle, after a build", f"{watching.idle_cpu():.1f}%"
        yield f"Calls for a burst of {BURST} saves", str(len((home / "calls").read_text()))


def _large(home: Path, tree: Path) -> Iterator[tuple[str, str]]:
    scratch = Scratch(home)
    scratch.copy(tree)
    scratch.commit()
    proposal = manage_largest_change(scratch) / "proposal.md"
    with _watching(scratch, "--status") as watching:
        yield f"Save to `stale`, largest valid change of {tree.name}", _spread(watching.delays(proposal, SAMPLE_EDITS))
        yield "CPU when idle there", f"{watching.idle_cpu():.1f}%"
    with _watching(scratch, "--status", "--poll") as watching:
        yield "CPU when idle there, with `--poll`", f"{watching.idle_cpu():.1f}%"


def main() -> None:
    print("| flow watch | Measured |\n|---|---:|")
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        tree = largest_sample()
        for name, figure in (*_small(Path(small)), *(_large(Path(large), tree) if tree else ())):
            print(f"| {name} | {figure} |")


if __name__ == "__main__":
    main()
