// A workflow.json, and edits to it. Each edit copies what it does not touch, so keys that flow does not know are kept.

export interface Check {
  description?: string;
  command?: string;
  cwd?: string;
  timeoutSeconds?: number;
  expect?: { exitCode?: number; stdoutMatches?: string; stdoutNotMatches?: string; stderrMatches?: string };
}

export interface Step {
  id: string;
  title?: string;
  goal?: string;
  inputs?: string[];
  constraints?: string[];
  acceptance?: Check[];
  comments?: string;
  model?: string;
  kind?: string;
}

export interface Link {
  from: string;
  to: string;
  label?: string;
}

export interface Workflow {
  version?: unknown;
  name?: string;
  description?: string;
  defaults?: { model?: string; kind?: string; cwd?: string };
  nodes: Step[];
  edges?: Link[];
}

export const MODELS = ["planner", "sonnet", "local"];
export const KINDS = ["command", "agent"];
export const BLANK: Workflow = { version: "1", name: "My workflow", nodes: [], edges: [] };
export const NEW_CHECK: Check = { command: "", expect: { exitCode: 0 } };

export function asText(workflow: Workflow): string {
  return `${JSON.stringify(workflow, null, 2)}\n`;
}

export function withNewStep(workflow: Workflow): Workflow {
  let number = workflow.nodes.length + 1;
  while (workflow.nodes.some((step) => step.id === `step-${number}`)) number++;
  return { ...workflow, nodes: [...workflow.nodes, { id: `step-${number}`, goal: "", acceptance: [NEW_CHECK] }] };
}

/** Edges follow a new id, unless another node answers to the old one too. */
export function withStep(workflow: Workflow, index: number, step: Step): Workflow {
  const old = workflow.nodes[index].id;
  const nodes = workflow.nodes.with(index, step);
  const renamed = (id: string) => (id === old ? step.id : id);
  if (nodes.some((each) => each.id === old)) return { ...workflow, nodes };
  const edges = workflow.edges?.map((link) => ({ ...link, from: renamed(link.from), to: renamed(link.to) }));
  return { ...workflow, nodes, edges };
}

export function withoutStep(workflow: Workflow, index: number): Workflow {
  const { id } = workflow.nodes[index];
  const nodes = workflow.nodes.toSpliced(index, 1);
  if (nodes.some((each) => each.id === id)) return { ...workflow, nodes };
  return { ...workflow, nodes, edges: workflow.edges?.filter((link) => link.from !== id && link.to !== id) };
}

export function withLink(workflow: Workflow, from: string, to: string): Workflow {
  const edges = workflow.edges ?? [];
  if (edges.some((link) => link.from === from && link.to === to)) return workflow;
  return { ...workflow, edges: [...edges, { from, to }] };
}

/** A copy with `value` at the end of the path `where`. An `undefined` value leaves its key out of the file. */
export function withValue<T>(whole: T, [key, ...below]: (string | number)[], value: unknown): T {
  if (typeof whole !== "object" || whole === null) return whole;
  const part = below.length ? withValue(Reflect.get(whole, key), below, value) : value;
  if (!Array.isArray(whole)) return { ...whole, [key]: part };
  return whole.map((item, index) => (index === key ? part : item)) as T;
}
