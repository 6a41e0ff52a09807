import { visible } from "../data/api";
import { isUnderWay } from "../data/live";
import type { Row } from "../data/types";
import { Badge } from "../parts/Badge";

export const isClaimed = (row: Row) => !row.managed && row.tasks_total > 0 && row.tasks_done === row.tasks_total;

/** The one thing to know of a change. */
export function RowBadge({ row }: { row: Row }) {
  if (isUnderWay(row)) return <Badge tone="working" label={row.phase} />;
  if (row.error) return <Badge tone="invalid" label="unreadable" />;
  if (["rejected", "failed", "stalled"].includes(row.phase)) return <Badge tone="invalid" label={row.phase} />;
  if (row.phase === "merge_wait") return <Badge tone="waiting" label="waits for a clean base" />;
  if (row.complete) return <Badge tone="fresh" label={row.state === "archived" ? row.phase : "complete"} />;
  if (isClaimed(row)) return <Badge tone="missing" label="ticked, not proven" />;
  if (!row.target_status) return <Badge tone="pending" label={row.state || "reading"} />;
  return <Badge tone={row.target_status} label={`${visible(row.target)} is ${row.target_status}`} />;
}
