import { memo } from "react";
import { visible } from "../data/api";
import { isAdmitted } from "../data/live";
import { href } from "../data/route";
import type { Row } from "../data/types";
import { spent } from "../data/words";
import { Reason } from "../parts/Reason";
import { RowBadge } from "./RowBadge";

interface Props {
  row: Row;
  onMark: (row: Row) => void;
  onStop: (row: Row) => void;
}

/** A pushed change can be run again, which brings its pull request up to date. */
export function canBeMarked(row: Row): boolean {
  return row.phase === "pushed" || !(isAdmitted(row) || ["building", "abandoned", "archived"].includes(row.standing));
}

export const Card = memo(function Card({ row, onMark, onStop }: Props) {
  const name = visible(row.id);
  const reason = row.error || row.reason || row.failure;
  const isMarkedInVain = row.marked && !isAdmitted(row) && row.standing !== "archived";
  return (
    <li className="card">
      <div className="spread">
        <a href={href({ change: row.id })}>{name}</a>
        {(row.can_stop || isAdmitted(row)) && (
          <button className="quiet" aria-label={`Stop ${name}`} onClick={() => onStop(row)}>
            Stop
          </button>
        )}
        {(canBeMarked(row) || isMarkedInVain) && (
          <input
            type="checkbox"
            checked={row.marked}
            onChange={() => onMark(row)}
            aria-label={`Mark ${name}`}
            title="Mark it for a run"
          />
        )}
      </div>
      <RowBadge row={row} />
      {reason && <Reason text={reason} />}
      {row.tasks_total > 0 && <progress value={row.tasks_done} max={row.tasks_total} aria-label="Tasks ticked" />}
      <small className="muted">
        {[
          !["unreadable", "claimed", "abandoned", "archived"].includes(row.standing) && row.state,
          row.tasks_total > 0 && `${row.tasks_done} of ${row.tasks_total} tasks`,
          row.calls > 0 && spent(row.calls, row.usd, row.unpriced_calls),
        ]
          .filter(Boolean)
          .join(" · ")}
      </small>
    </li>
  );
});
