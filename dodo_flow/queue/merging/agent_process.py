"""Calling the resolver, the reviewer or whoever mends, in a process of its own.

An owner may be killed between the end of a call and the storing of its result. This process is only asked to stop,
so it stores what was paid for.
"""

import signal
import sys
import threading
from pathlib import Path

import msgspec
from msgspec import Struct

from dodo_flow.agents.choice import Choice
from dodo_flow.base import mutex
from dodo_flow.base.errors import Exit, FlowError
from dodo_flow.base.events import Event
from dodo_flow.engine.session import Session
from dodo_flow.graph.project import Project
from dodo_flow.queue.merging.acceptance import Accept, AcceptanceJob
from dodo_flow.queue.merging.fixes import Mend, mend
from dodo_flow.queue.merging.resolver import Resolve, ResolveJob

Errand = Accept | Resolve | Mend


class AgentProcess(Struct):
    change: str
    allowance: str
    choice: Choice
    errand: Errand


def _answer(session: Session, errand: Errand) -> str:
    match errand:
        case Accept():
            return msgspec.json.encode(AcceptanceJob(session, errand.base).decision()).decode()
        case Resolve():
            return ResolveJob(session, errand).tree()
        case Mend():
            return mend(session, errand)


def _say(event: Event) -> None:
    print(msgspec.json.encode(event).decode(), flush=True)


def main() -> None:
    """Read an `AgentProcess`, and print events. The last holds the answer or, with an exit status, the error."""
    cancel = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: cancel.set())
    asked = msgspec.json.decode(sys.stdin.buffer.read(), type=AgentProcess)
    try:
        project = Project.open()
        session = Session(
            project, asked.change, listener=_say, cancel=cancel, choice=asked.choice, allowance=Path(asked.allowance)
        )
        # The one that a killed owner started may still be storing this very answer.
        with mutex.held(project.local.writer_lock(f"{asked.change}.consulting")):
            _say(Event("finished", asked.change, "", _answer(session, asked.errand), Exit.OK))
    except FlowError as error:
        _say(Event("finished", asked.change, "", str(error), error.exit))


if __name__ == "__main__":
    main()
