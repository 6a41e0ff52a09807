import { memo } from "react";
import { visible } from "../data/api";
import { href } from "../data/route";
import type { Row } from "../data/types";
import { spent } from "../data/words";
import { isClaimed, RowBadge } from "./RowBadge";

interface Props {
  row: Row;
  onMark: (row: Row) => void;
}

export const Card = memo(function Card({ row, onMark }: Props) {
  const name = visible(row.id);
  const reason = row.error || row.reason;
  return (
    <li className="card">
      <div className="spread">
        <a href={href({ change: row.id })}>{name}</a>
        {row.state !== "archived" && (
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
      {reason && <p className="reason">{reason}</p>}
      {row.tasks_total > 0 && <progress value={row.tasks_done} max={row.tasks_total} aria-label="Tasks ticked" />}
      <small className="muted">
        {[
          !row.error && !isClaimed(row) && row.state,
          row.tasks_total > 0 && `${row.tasks_done} of ${row.tasks_total} tasks`,
          row.calls > 0 && spent(row.calls, row.usd, row.unpriced_calls),
        ]
          .filter(Boolean)
          .join(" · ")}
      </small>
    </li>
  );
});
