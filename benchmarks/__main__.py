"""Usage: python -m benchmarks [NAME...]"""

import subprocess
import sys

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

for name in sys.argv[1:] or NAMES:
    print(f"\n## {name}\n", flush=True)
    # On Linux a child's peak memory starts at its parent's, so no benchmark may inherit another's.
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
