"""Every agent call, in SQLite: what was said, what it cost, and so what is left of a change's budget."""

import os
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from dodo_flow.base.errors import UsageError
from dodo_flow.base.events import Event
from dodo_flow.base.secrets import redact

VERSION = 1

_TABLES = (
    """CREATE TABLE calls (
        id INTEGER PRIMARY KEY AUTOINCREMENT, change TEXT NOT NULL, target TEXT NOT NULL, role TEXT NOT NULL,
        attempt INTEGER NOT NULL, agent TEXT NOT NULL, program TEXT NOT NULL, model TEXT,
        folder TEXT NOT NULL, request TEXT NOT NULL, watching INTEGER NOT NULL,
        started REAL NOT NULL, deadline REAL NOT NULL, pid INTEGER NOT NULL,
        outcome TEXT NOT NULL, detail TEXT NOT NULL, counted INTEGER NOT NULL, session TEXT, seconds REAL,
        input_tokens INTEGER, output_tokens INTEGER, cached_tokens INTEGER, usd REAL,
        held_usd REAL NOT NULL, assumed_usd REAL NOT NULL, retired INTEGER NOT NULL)""",
    "CREATE INDEX calls_of_change ON calls (change, retired)",
    """CREATE TABLE transcripts (
        call INTEGER PRIMARY KEY, prompt TEXT NOT NULL, output TEXT NOT NULL, events TEXT NOT NULL,
        stderr TEXT NOT NULL)""",
    """CREATE TABLE saved (
        change TEXT NOT NULL, target TEXT NOT NULL, reason TEXT NOT NULL, time REAL NOT NULL)""",
    """CREATE TABLE events (
        time REAL NOT NULL, kind TEXT NOT NULL, change TEXT NOT NULL, target TEXT NOT NULL, message TEXT NOT NULL,
        exit INTEGER)""",
)


class Call(Struct, kw_only=True):
    """One run of an agent's program. None is unknown."""

    id: int | None = None
    change: str
    target: str
    role: str
    attempt: int
    agent: str
    program: str
    model: str | None
    folder: str
    request: str
    """A hash of the work that was asked for, without any reminder."""
    watching: bool = False
    started: float
    deadline: float
    pid: int
    outcome: str = "running"
    detail: str = ""
    counted: bool = True
    """False if the provider turned it away before any work was done."""
    session: str | None = None
    seconds: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    usd: float | None = None
    held_usd: float = 0
    """The part of the budget that is set aside for it while it runs."""
    assumed_usd: float = 0
    """What it counts for against the budget if it ends before it reports its cost."""
    retired: bool = False

    @property
    def result(self) -> str:
        """The outcome as a person is shown it. A call that is done has a detail only if its work was turned down."""
        return "rejected" if self.outcome == "done" and self.detail else self.outcome


class Transcript(Struct):
    prompt: str
    output: str = ""
    events: str = ""
    stderr: str = ""


class Saved(Struct):
    """A call that was not needed."""

    change: str
    target: str
    reason: str
    time: float


class History:
    """Safe to share between threads and processes: each method is one transaction on its own connection."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / "history.sqlite"
        self.conversations = folder / "conversations"
        """The home folders of sandboxed agents, which hold what they need to resume."""

    def start(self, call: Call, prompt: str, admit: Callable[[list[Call]], bool]) -> bool:
        """Record `call` if `admit` agrees, given the change's other calls. None can start in between."""
        with self._writing() as database:
            others = _calls(database, "change = ? AND NOT retired", call.change)
            if not admit(others):
                return False
            call.id = _put(database, "calls", msgspec.structs.asdict(call))
            _put(database, "transcripts", {"call": call.id, **msgspec.structs.asdict(Transcript(prompt))})
        return True

    def update(self, call: Call, transcript: Transcript | None = None) -> None:
        with self._writing() as database:
            _put(database, "calls", msgspec.structs.asdict(call))
            if transcript:
                _put(database, "transcripts", {"call": call.id, **msgspec.structs.asdict(transcript)})

    def record_rejection(self, change: str, target: str, role: str, reason: str) -> None:
        """Note why the work of the latest such call was turned down, though the call itself ended well."""
        calls = self.calls_for(change, target, role)
        if calls and calls[-1].outcome == "done":
            self.update(msgspec.structs.replace(calls[-1], detail=redact(reason)))

    def record_saved(self, change: str, target: str, reason: str) -> None:
        """A target that stays fresh through many builds counts once, until it is next worked on."""
        counted = """SELECT 1 FROM saved WHERE change = ?1 AND target = ?2
            AND time > (SELECT coalesce(max(started), 0) FROM calls WHERE change = ?1 AND target = ?2)"""
        with self._writing() as database:
            if reason != "fresh" or not database.execute(counted, (change, target)).fetchone():
                _put(database, "saved", msgspec.structs.asdict(Saved(change, target, reason, time.time())))

    def record_events(self, events: Iterable[tuple[float, Event]]) -> None:
        with self._writing() as database:
            for when, event in events:
                _put(
                    database,
                    "events",
                    {"time": when, **msgspec.structs.asdict(event), "message": redact(event.message)},
                )

    def events(self, change: str | None = None) -> list[tuple[float, Event]]:
        """Of the builds that had work to do, oldest first."""
        with self._reading() as database:
            rows = database.execute("SELECT * FROM events WHERE ?1 IS NULL OR change = ?1 ORDER BY time", (change,))
            return [(row["time"], msgspec.convert(dict(row), Event)) for row in rows]

    def retire(self, change: str) -> None:
        """Keep an archived change's calls for reports, but not against a later change of the same name.

        The column counts the archives since a call, so that reopening leaves an earlier namesake's calls retired.
        """
        if self.active_calls(change):
            with self._writing() as database:
                database.execute("UPDATE calls SET retired = retired + 1 WHERE change = ?", (change,))

    def reinstate(self, change: str) -> None:
        """Undo the last `retire`, so that a reopened change goes on with what is left of its budget."""
        if self._file.exists():
            with self._writing() as database:
                database.execute("UPDATE calls SET retired = retired - 1 WHERE change = ? AND retired", (change,))

    def prune(self, *, before: float, keep_bytes: int | None = None, dry_run: bool = False) -> int:
        """Drop transcripts from before a time, and the oldest beyond a size. Return the bytes freed.

        Counts and costs stay, since the limits rest on them.
        """
        sizes = " + ".join(f"length(CAST({name} AS BLOB))" for name in Transcript.__struct_fields__)
        query = f"SELECT id, started, {sizes} FROM transcripts JOIN calls ON id = call ORDER BY id DESC"
        with self._reading() as database:
            rows = database.execute(query).fetchall()
        running = {call.id for call in self.calls() if call.outcome == "running"}
        total, doomed = 0, {}
        for number, started, size in rows:
            total += size
            if number not in running and (started < before or (keep_bytes is not None and total > keep_bytes)):
                doomed[number] = size
        if doomed and not dry_run:
            with self._writing() as database:
                database.executemany("DELETE FROM transcripts WHERE call = ?", [(each,) for each in doomed])
        if self._file.exists() and not dry_run:
            with self._writing() as database:
                database.execute("DELETE FROM events WHERE time < ?", (before,))
        if not (dry_run or running):
            for home in self.conversations.glob("*"):
                if home.stat().st_mtime < before:
                    shutil.rmtree(home, ignore_errors=True)
        return sum(doomed.values())

    def calls(self, change: str | None = None) -> list[Call]:
        """Oldest first."""
        with self._reading() as database:
            return _calls(database, "?1 IS NULL OR change = ?1", change)

    def active_calls(self, change: str) -> list[Call]:
        """The change's calls, without those of an archived change that had the same name."""
        return [call for call in self.calls(change) if not call.retired]

    def calls_since(self, start: float) -> list[Call]:
        with self._reading() as database:
            return _calls(database, "started >= ?", start)

    def calls_for(self, change: str, target: str, role: str) -> list[Call]:
        with self._reading() as database:
            return _calls(database, "change = ? AND NOT retired AND target = ? AND role = ?", change, target, role)

    def transcript(self, call: Call) -> Transcript | None:
        with self._reading() as database:
            row = database.execute("SELECT * FROM transcripts WHERE call = ?", (call.id,)).fetchone()
        return None if row is None else msgspec.convert(dict(row), Transcript)

    def saved(self, change: str | None = None) -> list[Saved]:
        with self._reading() as database:
            rows = database.execute("SELECT * FROM saved WHERE ?1 IS NULL OR change = ?1", (change,))
            return msgspec.convert([dict(row) for row in rows], list[Saved])

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        if not self._file.exists():
            self._file.parent.mkdir(parents=True, exist_ok=True)
            # Prompts hold the project's text. SQLite gives its journal the same permissions.
            os.close(os.open(self._file, os.O_CREAT | os.O_RDONLY, 0o600))
        with self._connected(str(self._file)) as database:
            database.execute("PRAGMA auto_vacuum = FULL")
            database.execute("BEGIN IMMEDIATE")
            if not self._has_tables(database):
                _create_tables(database)
            yield database
            database.execute("COMMIT")

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        """Where there is no history, an empty one: reading creates no file."""
        if self._file.exists():
            with self._connected(str(self._file)) as database:
                if self._has_tables(database):
                    yield database
                    return
        with self._connected(":memory:") as database:
            _create_tables(database)
            yield database

    @contextmanager
    def _connected(self, name: str) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(name, timeout=60, isolation_level=None)) as database:
                database.row_factory = sqlite3.Row
                yield database
        except sqlite3.DatabaseError as error:
            is_damaged = getattr(error, "sqlite_errorcode", 0) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
            fix = "Delete it: that loses only the log and what was counted as spent."
            fix = fix if is_damaged else "Mend that, then try again."
            raise UsageError(f"The history {self._file} cannot be used ({error})", fix) from None

    def _has_tables(self, database: sqlite3.Connection) -> bool:
        version: int = database.execute("PRAGMA user_version").fetchone()[0]
        if version > VERSION:
            raise UsageError(f"The history {self._file} is from a newer flow", "Upgrade flow.")
        return version == VERSION


def _create_tables(database: sqlite3.Connection) -> None:
    for statement in (*_TABLES, f"PRAGMA user_version = {VERSION}"):
        database.execute(statement)


def _put(database: sqlite3.Connection, table: str, row: dict[str, Any]) -> int | None:
    statement = f"INSERT OR REPLACE INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
    # A file name that is not UTF-8 reaches a prompt as surrogates, which SQLite refuses.
    values = [each.encode(errors="replace").decode() if isinstance(each, str) else each for each in row.values()]
    return database.execute(statement, values).lastrowid


def _calls(database: sqlite3.Connection, condition: str, *values: str | float | None) -> list[Call]:
    rows = database.execute(f"SELECT * FROM calls WHERE {condition} ORDER BY id", values)
    # Each new call reads all of its change's, and a row is slow to ask by name: it searches its columns each time.
    names = [column[0] for column in rows.description]
    records = [dict(zip(names, row, strict=True), retired=bool(row["retired"])) for row in rows]
    calls = msgspec.convert(records, list[Call], strict=False)
    for call in calls:
        if call.outcome == "running" and not _is_running(call):
            call.outcome, call.detail = "interrupted", "flow was killed"
    return calls


def _is_running(call: Call) -> bool:
    """The deadline covers a process id that has since gone to another program."""
    try:
        os.kill(call.pid, 0)
    except (ProcessLookupError, PermissionError):
        return False
    return time.time() < call.deadline + 60
