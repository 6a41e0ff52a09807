"""Where the `flow` command starts."""

import gc
import sys


def main() -> None:
    # Before any import of flow's own, since those need fcntl and the signals of POSIX.
    if sys.platform == "win32":
        print("flow: flow runs on Linux, macOS and WSL, but not on Windows itself.", file=sys.stderr)
        print("Run `wsl --install`, then install flow and keep the project inside WSL.", file=sys.stderr)
        sys.exit(2)
    # Importing makes many objects that never die. At the default threshold, looking through them again and again
    # takes a tenth of a short command's time, and so does the last look at exit.
    gc.set_threshold(100_000)
    from dodo_flow.cli.main import run

    status = run()
    gc.freeze()
    sys.exit(status)


if __name__ == "__main__":
    main()
