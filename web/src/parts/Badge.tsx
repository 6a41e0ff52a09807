import type { Status, Target } from "../data/types";

export type Tone = Status | "working";

/** Each tone has a mark and a word too, so that colour is never the only signal. */
export const MARKS: Record<Tone, string> = {
  fresh: "✓",
  stale: "↻",
  missing: "○",
  invalid: "✗",
  pending: "…",
  waiting: "?",
  working: "▸",
};

type Facts = Pick<Target, "status" | "skipped" | "failure"> & { working?: boolean };

export function lookOf({ status, skipped, failure, working }: Facts): { tone: Tone; label: string } {
  if (working) return { tone: "working", label: "working" };
  if (failure) return { tone: "invalid", label: "failed" };
  return skipped ? { tone: "pending", label: "skipped" } : { tone: status, label: status };
}

export function Badge({ tone, label }: { tone: Tone; label?: string }) {
  return (
    <span className={`badge ${tone}`}>
      <span aria-hidden>{MARKS[tone]}</span> {label ?? tone}
    </span>
  );
}
