import { visible } from "../data/api";
import type { CheckOutcome, Ruling, TracedTask } from "../data/types";
import { Badge } from "./Badge";

const TONES = { passed: "fresh", failed: "invalid", "not run": "missing" } as const;

export function Checks({ checks }: { checks: CheckOutcome[] }) {
  return checks.map((check, number) => (
    <div key={number} className="line">
      <Badge tone={TONES[check.result]} label={check.result} /> <code>{check.command}</code>{" "}
      {check.expects && <span className="muted">({check.expects})</span>} {check.shortfall}
      {check.result === "failed" && check.output && (
        <details>
          <summary>Output</summary>
          <div className="activity" tabIndex={0}>
            {check.output}
          </div>
        </details>
      )}
    </div>
  ));
}

export function Shown({ shown }: Pick<TracedTask, "shown">) {
  return shown.map((sentence) => (
    <div key={sentence} className="muted">
      {sentence}
    </div>
  ));
}

export function Commits({ commits }: Pick<TracedTask, "commits">) {
  return commits.map((commit) => (
    <div key={commit.id} className="line">
      <code>{commit.id}</code> {commit.subject}
    </div>
  ));
}

export function Gaps({ gaps }: { gaps: string[] }) {
  return gaps.map((gap, number) => (
    <div key={number} className="gap">
      ⚠ {gap}
    </div>
  ));
}

export function RulingLine({ ruling }: { ruling: Ruling }) {
  return (
    <div className="line">
      <b>{visible(ruling.target)}</b>: {ruling.result}, by {ruling.by}{" "}
      {ruling.at && <span className="muted">{new Date(ruling.at).toLocaleString()}</span>}
      <Gaps gaps={ruling.holds ? [] : ["out of date"]} />
      {ruling.findings.map((finding, number) => (
        <div key={number}>{finding}</div>
      ))}
    </div>
  );
}
