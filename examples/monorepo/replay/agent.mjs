// A stand-in for a coding agent. It calls no model, and copies the prepared answer for the target in hand.
import { execSync } from "node:child_process";
import { cpSync, existsSync, readFileSync } from "node:fs";

const { FLOW_CHANGE, FLOW_CHANGE_DIR, FLOW_ROLE, FLOW_TARGET } = process.env;
const isTask = FLOW_TARGET.startsWith("task:");
const answer = new URL(
  `answers/${isTask ? "task" : FLOW_TARGET}`,
  import.meta.url,
);

readFileSync(0);
if (FLOW_CHANGE === "receipts" && FLOW_ROLE === "code-reviewer") {
  console.log(JSON.stringify({ verdict: "pass", findings: [] }));
} else if (FLOW_CHANGE !== "receipts" || !existsSync(answer)) {
  console.error(
    "The replaying agent has no answer for this. Name a real agent in flow.yaml.",
  );
  process.exit(1);
} else {
  cpSync(answer, isTask ? "." : FLOW_CHANGE_DIR, { recursive: true });
  if (isTask) execSync("pnpm add --offline 'money@workspace:*'");
  console.log(
    `Replayed the prepared answer for ${FLOW_TARGET}; no model was called.`,
  );
}
