"""Usage: python -m benchmarks [NAME...]"""

import importlib
import sys

NAMES = ("commands", "calls", "parallel", "hook", "watch", "queue", "api")

for name in sys.argv[1:] or NAMES:
    print(f"\n## {name}\n", flush=True)
    sys.argv = [name]
    importlib.import_module(f"benchmarks.{name}").main()
