import type { Status } from "../data/types";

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

export function Badge({ tone, label }: { tone: Tone; label?: string }) {
  return (
    <span className={`badge ${tone}`}>
      <span aria-hidden>{MARKS[tone]}</span> {label ?? tone}
    </span>
  );
}
