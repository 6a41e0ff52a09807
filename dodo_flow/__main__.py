"""Where the `flow` command starts."""

import gc
import sys


def main() -> None:
    # Importing makes many objects that never die. At the default threshold, looking through them again and again
    # takes a tenth of a short command's time, and so does the last look at exit.
    gc.set_threshold(100_000)
    from dodo_flow.cli.main import run

    status = run()
    gc.freeze()
    sys.exit(status)


if __name__ == "__main__":
    main()
