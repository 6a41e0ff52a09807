"""Usage: python -m benchmarks [NAME...]"""

import subprocess
import sys
import time

NAMES = (
    "bill",
    "commands",
    "built",
    "tasks",
    "documents",
    "noop",
    "calls",
    "prompts",
    "parallel",
    "queue",
    "hook",
    "living",
    "watch",
    "api",
    "views",
    "interfaces",
)


def passes(name: str) -> bool:
    print(f"\n## {name}\n", flush=True)
    started = time.monotonic()
    # On Linux a child's peak memory starts at its parent's, so no benchmark may inherit another's.
    status = subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode
    ending = f"failed with status {status} after" if status else "took"
    print(f"\n`{name}` {ending} {time.monotonic() - started:.0f} s.", flush=True)
    return status == 0


if failed := [name for name in sys.argv[1:] or NAMES if not passes(name)]:
    sys.exit(f"\nThese failed: {', '.join(failed)}")
