import { useCallback, useState } from "react";
import { post } from "../data/api";
import { isAdmitted, isParked, stopBuilding } from "../data/live";
import { href } from "../data/route";
import type { ChangeStanding, Row, State } from "../data/types";
import { Notice } from "../parts/Notice";
import { canBeMarked, Card } from "./Card";

const COLUMNS = ["Needs you", "To build", "Under way", "Done"] as const;
type Column = (typeof COLUMNS)[number];

const BY_STANDING: Record<ChangeStanding, Column> = {
  failed: "Needs you",
  waiting: "Needs you",
  unreadable: "Needs you",
  open: "To build",
  unchecked: "To build",
  "": "To build",
  building: "Under way",
  complete: "Done",
  claimed: "Done",
  abandoned: "Done",
  archived: "Done",
};
const ENDINGS: Record<State["ending"], string> = {
  merge: "merge",
  push: "push",
  "pull-request": "open pull requests for",
};

function columnOf(row: Row): Column {
  if (isAdmitted(row) || row.standing === "building") return "Under way";
  return isParked(row) ? "Needs you" : BY_STANDING[row.standing];
}

export function Board({ state }: { state: State }) {
  const [filter, setFilter] = useState("");
  const [error, setError] = useState<string>();
  // Not one action at a time: a person may tick several changes faster than flow answers.
  const settle = (request: Promise<unknown>) =>
    request.then(
      () => setError(undefined),
      (refusal: Error) => setError(refusal.message),
    );
  const send = (command: string, body?: unknown) => settle(post(`v1/${command}`, body));
  const mark = useCallback((row: Row) => send(row.marked ? "unmark" : "mark", { changes: [row.id] }), []);
  const stop = useCallback((row: Row) => settle(stopBuilding(row)), []);
  const marked = state.changes.filter((row) => row.marked && canBeMarked(row)).length;
  const words = filter.toLowerCase().split(/[\s_-]+/);
  const shown = state.changes.filter((row) => words.every((word) => row.id.toLowerCase().includes(word)));

  if (!state.changes.length) return <NoChanges />;
  return (
    <main className="scrolls">
      <div className="bar">
        <h1>Changes</h1>
        <input
          type="search"
          placeholder="Filter"
          aria-label="Filter"
          value={filter}
          onChange={(event) => setFilter(event.target.value)}
        />
        <span className="grow" />
        {state.mode === "running" && <button onClick={() => send("stop")}>Stop after these calls</button>}
        {state.mode !== "idle" && <button onClick={() => send("force-stop")}>Stop now</button>}
        <button className="primary" disabled={!marked} onClick={() => send("start")}>
          Run and {ENDINGS[state.ending]} {marked || ""} marked
        </button>
      </div>
      <Notice error={error} message={state.reason && `The last run stopped early: ${state.reason}`} />
      <div className="board">
        {COLUMNS.map((column) => {
          const rows = shown.filter((row) => columnOf(row) === column);
          return (
            <section key={column} aria-label={column}>
              <h2>
                {column} <span className="muted">{rows.length}</span>
              </h2>
              <ul>
                {rows.map((row) => (
                  <Card key={row.id} row={row} onMark={mark} onStop={stop} />
                ))}
              </ul>
            </section>
          );
        })}
      </div>
    </main>
  );
}

function NoChanges() {
  return (
    <main className="empty">
      <h1>There is no active change</h1>
      <p>
        Start one with <code>flow new ID "what you want"</code>, or{" "}
        <a href={href({ view: "canvas" })}>draw a workflow</a>.
      </p>
    </main>
  );
}
