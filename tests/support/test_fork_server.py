"""A forked start must be one that no test can tell from a real start."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.fork_server import ForkServer
from tests.support.project import SOURCE

SERVER = ForkServer()


def forked(script, *arguments, stdin="", timeout=60):
    return SERVER.run([script, *arguments], cwd=script.parent, env=os.environ, input=stdin, timeout=timeout)


@pytest.mark.parametrize("ending", ["sys.exit(3)", "sys.exit('Why.')", "os.kill(os.getpid(), signal.SIGKILL)"])
def test_a_fork_is_given_and_gives_back_what_a_real_start_does(folder, ending):
    script = folder.write(
        "script.py",
        f"""
        import atexit, os, signal, sys, tempfile
        atexit.register(print, "At exit.")
        print(sys.argv, os.getcwd(), sorted(os.environ.items()), sorted(os.listdir("/dev/fd")), tempfile.tempdir)
        print([(each.encoding, each.errors, each.line_buffering) for each in (sys.stdin, sys.stdout, sys.stderr)])
        print([signal.getsignal(each) for each in (signal.SIGINT, signal.SIGCHLD, signal.SIGPIPE)], flush=True)
        print(sys.stdin.read(), file=sys.stderr)
        {ending}
        """,
    )
    arguments, text = ["two words", "\udcff"], "é\r\n" * 50_000
    real = subprocess.run(
        [sys.executable, script, *arguments],
        cwd=folder.root,
        env=os.environ,
        input=text,
        capture_output=True,
        text=True,
    )
    fork = forked(script, *arguments, stdin=text)
    assert (fork.returncode, fork.stdout, fork.stderr) == (real.returncode, real.stdout, real.stderr)


def test_runs_at_once_or_in_turn_share_nothing(folder):
    script = folder.write(
        "script.py",
        """
        import sys
        package = sys.modules["dodo_flow"]
        print(getattr(package, "mark", "clean"), sys.argv[1])
        package.mark = "used"
        """,
    )
    with ThreadPoolExecutor(3) as pool:
        said = list(pool.map(lambda word: forked(script, word).stdout, "abcdef"))
    assert said == [f"clean {word}\n" for word in "abcdef"]


@pytest.mark.slow
def test_a_run_that_hangs_is_ended(folder):
    assert forked(folder.write("script.py", "import os; os.kill(os.getpid(), 15)")).returncode == -signal.SIGTERM
    with pytest.raises(TimeoutError):
        forked(folder.write("script.py", "import signal; signal.pause()"), timeout=1)


def test_flow_takes_nothing_from_the_environment_or_the_folder_while_it_is_imported(folder):
    """A fork would keep the server's value."""
    script = folder.write(
        "script.py",
        """
        import os, sys
        from tests.support import fork_server

        def watched(function):
            def call(*arguments):
                frame = sys._getframe(1)
                while frame.f_code.co_name != "<module>":
                    frame = frame.f_back
                if frame.f_globals["__name__"].startswith("dodo_flow"):
                    print(frame.f_globals["__name__"], arguments[1:])
                return function(*arguments)
            return call

        os.getcwd = watched(os.getcwd)
        type(os.environ).__getitem__ = watched(type(os.environ).__getitem__)
        fork_server._import_flow()
        """,
    )
    done = subprocess.run([sys.executable, script], env={"PYTHONPATH": SOURCE}, capture_output=True, text=True)
    # click's translations look up the language.
    assert [line for line in done.stdout.splitlines() if "'LANG" not in line and "'LC_" not in line] == []
    assert done.returncode == 0, done.stderr
