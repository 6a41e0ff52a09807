import { useCallback, useState } from "react";
import { post } from "../data/api";
import { isUnderWay } from "../data/live";
import { href } from "../data/route";
import type { Row, State } from "../data/types";
import { useAction } from "../data/useAction";
import { Notice } from "../parts/Notice";
import { Card } from "./Card";
import { isClaimed } from "./RowBadge";

const COLUMNS = ["Needs you", "To build", "Under way", "Done"] as const;

function columnOf(row: Row): (typeof COLUMNS)[number] {
  if (isUnderWay(row)) return "Under way";
  if (row.error || !["idle", "merged", "pushed", "stopped"].includes(row.phase)) return "Needs you";
  if (row.complete || isClaimed(row) || row.state === "abandoned") return "Done";
  return row.target_status === "waiting" || row.target_status === "invalid" ? "Needs you" : "To build";
}

export function Board({ state }: { state: State }) {
  const [filter, setFilter] = useState("");
  const { run, error } = useAction();
  const send = (command: string, body?: unknown) => run(async () => void (await post(`v1/${command}`, body)));
  const mark = useCallback((row: Row) => send(row.marked ? "unmark" : "mark", { changes: [row.id] }), []);
  const marked = state.changes.filter((row) => row.marked && !isUnderWay(row) && row.phase !== "merged").length;
  const shown = state.changes.filter((row) => row.id.toLowerCase().includes(filter.trim().toLowerCase()));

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
          Run and {state.ending === "merge" ? "merge" : "push"} {marked || ""} marked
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
                  <Card key={row.id} row={row} onMark={mark} />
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
