import { visible } from "../data/api";
import { href } from "../data/route";
import type { BuildEvent, ChangeDetail, Row } from "../data/types";
import { Badge } from "../parts/Badge";
import { Activity } from "./Activity";

const MOST_LISTED = 8;

interface Props {
  row: Row;
  detail: ChangeDetail;
  events: BuildEvent[];
  isBuilding: boolean;
}

export function Summary({ row, detail, events, isBuilding }: Props) {
  const unsettled = detail.nodes.filter((node) => ["stale", "invalid", "waiting"].includes(node.status));
  return (
    <>
      <h2>{isBuilding ? "Building" : "Next"}</h2>
      {!isBuilding && <p>{detail.next}</p>}
      {row.reason && <p>{row.reason}</p>}
      {row.blocker && (
        <p>
          For {row.blocker.owner}: {row.blocker.clears}
        </p>
      )}
      {row.worktree && <p className="muted">These are the files in its worktree, {row.worktree}</p>}
      {detail.notes.map((note) => (
        <p key={note}>Note: {note}.</p>
      ))}
      {unsettled.slice(0, MOST_LISTED).map((node) => (
        <div key={node.id} className="line">
          <Badge tone={node.status} /> <a href={href({ change: row.id, target: node.id })}>{visible(node.id)}</a>{" "}
          <span className="muted">{node.reasons.at(-1)}</span>
        </div>
      ))}
      {unsettled.length > MOST_LISTED && <p className="muted">And {unsettled.length - MOST_LISTED} more.</p>}
      <Activity events={events} />
    </>
  );
}
