"""The part of the session that ships a change. The code host is the tests' stand-in: a bare repository and a `gh`."""

import re
import shlex
import sys

from benchmarks.interfaces.session import Session
from tests.support import code_host

_PUSHED_ONE_IN = 5


def ship(session: Session) -> None:
    _open_a_host(session)
    session.run("flow new shipped 'five() SHALL return 5.' --workflow sflow")
    session.commit("Ask for five")
    session.run("git push -qu origin main")
    run = "run shipped --afk --end pull-request"
    session.time(run, "from a request to its pull request")
    code_host.add_comment(session.home, "Say why it is five", "calc/five.sh")
    [comment] = re.findall(r"--take (\w+)", session.time("revise --comments -c shipped"))
    session.time("revise --take ID -c shipped", ID=comment)
    session.time(run, "answering that comment")
    session.write("NEWS", "Main has moved.\n")
    session.commit("Move main")
    session.run("git push -q")
    session.time(run, "after main has moved")
    session.time("team frontier --host")
    session.run("git switch -q --detach origin/flow/shipped")
    session.time("check closing --since origin/main", "on its branch")
    session.run("git switch -q main")
    _push_colleagues_work(session)
    session.time("status", f"with one change in {_PUSHED_ONE_IN} pushed")


def _open_a_host(session: Session) -> None:
    (gh := session.home / "bin/gh").parent.mkdir()
    program = shlex.join([sys.executable, "-S", code_host.__file__, str(session.home), "gh"])
    gh.write_text(f'#!/bin/sh\nexec {program} "$@"\n')
    gh.chmod(0o755)
    remote = shlex.quote(str(session.home / "remote.git"))
    session.run(f"git clone -q --bare . {remote} && git remote add origin {remote} && git config flow.codeHost gh")


def _push_colleagues_work(session: Session) -> None:
    """Each branch has one commit, which adds a file, and is known as it would be after a fetch."""
    changes = sorted(each.parent.name for each in session.root.glob("openspec/changes/*/proposal.md"))
    commits = (
        f"commit refs/remotes/origin/flow/{name}\ncommitter Benchmark <benchmark@example.invalid> 0 +0000\ndata 0\n"
        f"from refs/heads/main^0\nM 644 inline calc/{name}.sh\ndata 0\n"
        for name in changes[::_PUSHED_ONE_IN]
    )
    (stream := session.home / "branches").write_text("".join(commits))
    session.run(f"git fast-import --quiet <{shlex.quote(str(stream))}")
