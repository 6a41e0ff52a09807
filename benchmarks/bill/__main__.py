"""Usage: python -m benchmarks.bill [--help]"""

import argparse
import pickle
import subprocess
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from benchmarks.bill.caches import Tokens
from benchmarks.bill.provider import Charge
from benchmarks.bill.sides import EDIT, FIRST_BUILD, Ledgers, WithFlow, WithOpenSpec
from benchmarks.bill.workload import Workload
from benchmarks.tools import install_openspec
from tests.agents.real.programs import TOOLS
from tests.support.project import FLOW, SOURCE

PROGRAMS = {"claude": "Claude Code", "codex": "Codex"}


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.bill")
    add = parser.add_argument
    add("--sizes", nargs="+", type=int, default=[4, 20, 60], metavar="TASKS")
    add("--programs", nargs="+", choices=PROGRAMS, default=list(PROGRAMS))
    add("--flow", default=FLOW, metavar="PATH", help="the flow to measure")
    add("--module-bytes", type=int, default=10_000, metavar="N")
    add("--apart", action="store_true", help="tasks share no files")
    add("--chained", action="store_true", help="each task needs the one before")
    add("--slow-approval", action="store_true", help="the cache expires during the approval")
    add("--one-tool-a-turn", action="store_true", help="the coder reads files one by one")
    add("--profile", action="store_true", help="print each bill by role and by kind of token")
    add("--transcript", type=Path, metavar="FOLDER", help="write each prompt there, and what each request cost")
    add("--reuse-peer", action="store_true", help="take OpenSpec's bill from an earlier run of this very benchmark")
    return parser.parse_args()


def peers_ledgers(program: str, workload: Workload, *, reuse: bool) -> Ledgers:
    # Whatever changes the benchmark, or a pinned version, makes it run again.
    sources = b"".join(
        path.read_bytes()
        for path in [
            *sorted(Path(__file__).parent.glob("*.py")),
            TOOLS.parent / "@anthropic-ai/claude-code/package.json",
            TOOLS.parent / "@openai/codex/package.json",
        ]
    )
    kept = SOURCE / ".tools/bills" / xxh3_64_hexdigest(f"{program} {workload}".encode() + sources)
    if not (reuse and kept.exists()):
        kept.parent.mkdir(exist_ok=True)
        kept.write_bytes(pickle.dumps(WithOpenSpec(program, workload).measure()))
    return pickle.loads(kept.read_bytes())


def total(ledger: list[Charge]) -> Tokens:
    return sum((charge.tokens for charge in ledger), Tokens())


def print_profile(title: str, sides: dict[str, list[Charge]]) -> None:
    print(f"| {title} | Conversations | Prompts | Requests | Uncached | Written | Read | Output | Bill |")
    print(f"|---|{'--:|' * 8}")
    for side, ledger in sides.items():
        roles = {charge.role: [each for each in ledger if each.role == charge.role] for charge in ledger}
        for role, charges in (roles | {"all": ledger}).items():
            counts = sum(each.is_first for each in charges), sum(bool(each.prompt) for each in charges), len(charges)
            costs = (f"{cost / 1000:,.0f}" for cost in (*total(charges).costs, total(charges).bill))
            print(f"| {side}: {role} | {' | '.join([*map(str, counts), *costs])} |")
    print(flush=True)


def write_transcript(file: Path, ledger: list[Charge]) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    lines = (f"{each.prompt}\n>>> {each.role}{', new' * each.is_first}: {each.tokens}".lstrip() for each in ledger)
    file.write_text("\n".join(lines) + "\n")


def main() -> None:
    asked = options()
    if not all((TOOLS / program).exists() for program in asked.programs):
        subprocess.run(["make", "--silent", ".tools/installed"], cwd=SOURCE, check=True)
    install_openspec()
    varied = asked.module_bytes, asked.apart, asked.chained, asked.slow_approval, asked.one_tool_a_turn
    cells = [(program, Workload(size, *varied)) for program in asked.programs for size in asked.sizes]
    # Nothing here is timed, so the sides may run at once. The longest start first, so that all end together.
    with ProcessPoolExecutor() as pool:
        runs = {
            cell: (
                pool.submit(WithFlow(*cell, asked.flow).measure),
                pool.submit(peers_ledgers, *cell, reuse=asked.reuse_peer),
            )
            for cell in sorted(cells, key=lambda cell: -cell[1].size)
        }
    rows: dict[str, list[str]] = {}
    for program, workload in cells:
        ours, theirs = (run.result() for run in runs[program, workload])
        size = workload.size
        for stage in (FIRST_BUILD, EDIT):
            sides = {"flow": ours[stage], "OpenSpec": theirs[stage]}
            bill, other = (total(ledger).bill / 1000 for ledger in sides.values())
            title = f"{stage}, {PROGRAMS[program]}"
            rows.setdefault(title, []).append(f"**{bill / other:.2f}** {bill:,.0f} / {other:,.0f}")
            if asked.profile:
                print_profile(f"{title}, {size} tasks", sides)
            for side, ledger in sides.items() if asked.transcript else ():
                write_transcript(asked.transcript / f"{program}-{size}-{side}-{stage.split()[-1]}.txt", ledger)
    print(f"| flow's bill over OpenSpec's | {' | '.join(f'{size} tasks' for size in asked.sizes)} |")
    print(f"|---|{'--:|' * len(asked.sizes)}")
    for title, cells in rows.items():
        print(f"| {title} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
