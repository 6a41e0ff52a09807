// The structs of dodo_flow/ops/, as far as the page reads them.

export type Status = "fresh" | "missing" | "stale" | "invalid" | "pending" | "waiting";

export type ChangeStanding =
  | "building"
  | "failed"
  | "waiting"
  | "open"
  | "unchecked"
  | "complete"
  | "claimed"
  | "abandoned"
  | "archived"
  | "unreadable"
  | "";

/** The change that a view shows. A new object is news that the change may have moved on. */
export interface Subject {
  id: string;
}

export interface Failure {
  summary: string;
}

export interface Row {
  id: string;
  marked: boolean;
  phase: string;
  reason: string;
  blocker: { owner: string; clears: string } | null;
  worktree: string | null;
  calls: number;
  usd: number;
  unpriced_calls: number;
  state: string;
  standing: ChangeStanding;
  failure: string;
  can_stop: boolean;
  tasks_done: number;
  tasks_total: number;
  target: string;
  target_status: Status | "";
  error: string;
}

export interface State {
  mode: "idle" | "running" | "stopping" | "closed";
  reason: string;
  root: string;
  base: string;
  ending: "merge" | "push" | "pull-request";
  changes: Row[];
}

export interface BuildEvent {
  kind: string;
  change: string;
  target: string;
  message?: string;
  exit?: number;
}

export type Update =
  | { kind: "state"; state: State }
  | { kind: "change"; change: Row }
  | { kind: "gone"; gone: string }
  | { kind: "mode"; mode: State["mode"]; reason?: string }
  | { kind: "event"; event: BuildEvent };

export interface Target {
  id: string;
  kind: string;
  title: string;
  status: Status;
  reasons: string[];
  skipped: boolean;
  edited: boolean;
  after: string[];
  failure: Failure | null;
  working: boolean;
}

export interface Span {
  number: number;
  target: string;
  role: string;
  model: string;
  attempt: number;
  outcome: string;
  detail: string;
  started: number;
  seconds: number | null;
  usd: number | null;
}

export interface Cost {
  calls: number;
  known_usd: number;
  unpriced_calls: number;
}

export interface ChangeDetail {
  standing: ChangeStanding;
  summary: string;
  can_build: boolean;
  no_agent: string;
  worktree: string;
  next: string;
  notes: string[];
  nodes: Target[];
  calls: Span[];
}

export interface CheckOutcome {
  command: string;
  result: "passed" | "failed" | "not run";
  shortfall: string;
  output: string;
  expects: string;
}

export interface TracedTask {
  target: string;
  title: string;
  proof: string;
  commits: { id: string; subject: string }[];
  checks: CheckOutcome[];
  gaps: string[];
  shown: string[];
}

export interface Ruling {
  target: string;
  result: string;
  by: string;
  at: string;
  holds: boolean;
  findings: string[];
}

export interface Trace {
  threads: { requirement: string; tasks: TracedTask[]; gaps: string[] }[];
  checks: CheckOutcome[];
  rulings: Ruling[];
  closing_gaps: string[];
  notes: string[];
  gaps: number;
}

export interface Exhibit {
  title: string;
  text: string;
}

export interface Rendered {
  name: string;
  html: string;
}

export interface Question {
  kind: "gate" | "agent" | "failed fixes";
  text: string;
  options: string[];
  recommendation: string;
}

export interface Standing {
  status: Status;
  reasons: string[];
  next: string;
  skipped: boolean;
  failure: Failure | null;
}

export interface TargetDetail {
  id: string;
  kind: string;
  standing: Standing;
  why: { target: string; standing: Standing; exhibits: Exhibit[] }[];
  documents: Rendered[];
  task: TracedTask | null;
  checks: CheckOutcome[];
  ruling: Ruling | null;
  calls: Span[];
  cost: Cost;
  question: Question | null;
  can_retry: boolean;
  offers: { label: string; candidate: boolean }[];
  seal: string;
}

export interface Done {
  message: string;
  goes_on: boolean;
}

export interface Command {
  run: string;
  expects: string;
  weakness: string | null;
}

export interface Approval {
  gate: string;
  question: Question | null;
  tasks: { id: string; title: string; remark: string; writes: string[]; commands: Command[]; exemptions: string[] }[];
  project_commands: Command[];
  shell: string[];
  changes: Exhibit[];
  documents: Rendered[];
  branch: string;
  seal: string;
}

export interface Fault {
  message: string;
  remedy: string;
  /** A JSON Pointer. */
  locator: string;
  mend: Mend | null;
}

export interface Mend {
  label: string;
  where: (string | number)[];
  value?: string;
}

export interface Capability {
  name: string;
  requirements: {
    name: string;
    status: Status;
    reasons: string[];
    proof: string;
    tests: string[];
    code: string[];
    changes: string[];
  }[];
  proven: number;
  error: string;
}
