"""A note's file is named after its class. To rename such a class is to orphan every user's stored, paid work."""

import re

import pytest

from dodo_flow.calls.lanes import Lane
from dodo_flow.engine.living.finding import Lead
from dodo_flow.engine.living.needs import Refused, Searched
from dodo_flow.engine.quick_fix.request import FixRequest
from dodo_flow.graph.commands import LastWanted, RunAs
from dodo_flow.graph.status.activity import UnderWay
from dodo_flow.graph.status.failures import Stopped
from dodo_flow.ops.archive.proposal import Proposal
from dodo_flow.ops.archive.withdrawn import Withdrawn
from dodo_flow.store import notes, proof_runs
from dodo_flow.store.lock import Receipt
from dodo_flow.store.remote_spending import JobSpending
from tests.support.project import SOURCE

RECEIPT = Receipt(inputs={}, outputs={})

# The names are on users' disks. After renaming a class, keep its name here and make `Notes` write that name.
STORED_AS = {
    "Asked": notes.Asked({}),
    "Attempts": notes.Attempts([notes.Attempt("patch", "reply")]),
    "Blocked": notes.Blocked("reason", [], "patch", "entry"),
    "Breaches": proof_runs.Breaches("code", {}),
    "Built": notes.Built(RECEIPT),
    "Candidate": notes.Candidate("reason", RECEIPT, {}),
    "CheckRun": notes.CheckRun([]),
    "Delayed": notes.Delayed("reason"),
    "Draft": notes.Draft("patch"),
    "Drained": notes.Drained(),
    "FixRequest": FixRequest("id", "text"),
    "Flaky": notes.Flaky(),
    "JobSpending": JobSpending("change", 1, 0.5),
    "Judged": notes.Judged("tree", {}, "code"),
    "Lane": Lane(kind="planning", folder="folder", agent="agent", session="session"),
    "LastWanted": LastWanted("target"),
    "Passes": proof_runs.Passes("tree", {}),
    "Proposal": Proposal("text", "reply"),
    "Pushed": notes.Pushed("status", "report", "by", "at", 1),
    "Refused": Refused([]),
    "RunAs": RunAs(),
    "Searched": Searched(Lead("requirement"), "key"),
    "Slow": notes.Slow(1.5),
    "Stopped": Stopped("message", "details", "remedy", False, [], "key"),
    "UnderWay": UnderWay("root", []),
    "Versions": notes.Versions(),
    "Withdrawn": Withdrawn({}),
    "Withheld": notes.Withheld("reason", "patch", "entry"),
}


@pytest.mark.parametrize(("name", "note"), STORED_AS.items(), ids=STORED_AS)
def test_a_note_keeps_its_file_name(tmp_path, name, note):
    on_task = notes.Notes(tmp_path, "task:1.1")
    on_task.put(note, "key")
    assert list(tmp_path.glob("*/*")) == [tmp_path / "task%3A1.1" / f"{name}-key.json"]
    assert (on_task.get(type(note), "key"), on_task.all(type(note))) == (note, [note])


def test_every_kind_of_note_has_its_name_pinned():
    """A note can be read back only by naming its class, so the calls that read notes show every kind."""
    source = "".join(file.read_text() for file in SOURCE.glob("dodo_flow/**/*.py"))
    structs = set(re.findall(r"class (\w+)\(.*\bStruct\b", source))
    read = set(re.findall(r"\.(?:get|all|has)\(\s*(\w+)\s*[,)]", source))
    assert {"Attempts", "Built"} <= structs & read <= {type(note).__name__ for note in STORED_AS.values()}
