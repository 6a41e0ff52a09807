import { visible } from "../data/api";
import { href } from "../data/route";
import type { BuildEvent, ChangeDetail, Row } from "../data/types";
import { Badge, lookOf } from "../parts/Badge";
import { Reason } from "../parts/Reason";
import { Activity } from "./Activity";

const MOST_LISTED = 8;

interface Props {
  change: string;
  row?: Row;
  detail: ChangeDetail;
  events: BuildEvent[];
}

export function Summary({ change, row, detail, events }: Props) {
  const isBuilding = detail.standing === "building";
  const unsettled = detail.nodes.filter(
    (node) => node.failure || ["stale", "invalid", "waiting"].includes(node.status),
  );
  return (
    <>
      <h2>{isBuilding ? "Building" : "Next"}</h2>
      <p className="muted">{detail.summary}</p>
      {!isBuilding && <p>{detail.next}</p>}
      {row?.reason && <Reason text={row.reason} />}
      {row?.blocker && (
        <p>
          For {row.blocker.owner}: {row.blocker.clears}
        </p>
      )}
      {detail.worktree && <p className="muted">These are the files in its worktree, {detail.worktree}</p>}
      {detail.notes.map((note) => (
        <p key={note}>Note: {note}.</p>
      ))}
      {unsettled.slice(0, MOST_LISTED).map((node) => (
        <div key={node.id} className="line">
          <Badge {...lookOf(node)} /> <a href={href({ change, target: node.id })}>{visible(node.id)}</a>{" "}
          <span className="muted">{node.failure?.summary ?? node.reasons.at(-1)}</span>
        </div>
      ))}
      {unsettled.length > MOST_LISTED && <p className="muted">And {unsettled.length - MOST_LISTED} more.</p>}
      <Activity events={events} />
    </>
  );
}
