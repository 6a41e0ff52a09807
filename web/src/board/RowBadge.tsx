import { visible } from "../data/api";
import { isAdmitted, isParked } from "../data/live";
import type { ChangeStanding, Row } from "../data/types";
import { Badge, type Tone } from "../parts/Badge";

const LOOKS: Record<ChangeStanding, [Tone, string]> = {
  building: ["working", "building"],
  failed: ["invalid", "failed"],
  waiting: ["waiting", "waiting"],
  open: ["missing", "to build"],
  unchecked: ["stale", "checks not run"],
  complete: ["fresh", "complete"],
  claimed: ["missing", "ticked, not proven"],
  abandoned: ["pending", "abandoned"],
  archived: ["fresh", "archived"],
  unreadable: ["invalid", "unreadable"],
  "": ["pending", "reading"],
};

export function StandingBadge({ standing }: { standing: ChangeStanding }) {
  const [tone, label] = LOOKS[standing];
  return <Badge tone={tone} label={label} />;
}

/** The one thing to know of a change: its phase while a run has it, and otherwise its standing. */
export function RowBadge({ row }: { row: Row }) {
  const { phase, standing, target, target_status } = row;
  if (isAdmitted(row)) return <Badge tone="working" label={phase} />;
  if (standing === "building") return <StandingBadge standing={standing} />;
  if (phase === "merged" || phase === "pushed") return <Badge tone="fresh" label={phase} />;
  if (phase === "merge_wait") return <Badge tone="waiting" label="waits for a clean base" />;
  if (standing === "failed" && target) return <Badge tone="invalid" label={`${visible(target)} failed`} />;
  if (isParked(row) && standing !== "waiting")
    return <Badge tone={phase === "waiting" ? phase : "invalid"} label={phase} />;
  if ((standing === "open" || standing === "waiting") && target_status)
    return <Badge tone={target_status} label={`${visible(target)} is ${target_status}`} />;
  return <StandingBadge standing={standing} />;
}
