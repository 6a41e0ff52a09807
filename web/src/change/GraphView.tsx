import { useMemo } from "react";
import { visible } from "../data/api";
import { go } from "../data/route";
import type { BuildEvent, ChangeDetail, Row, Target } from "../data/types";
import type { BoxData } from "../parts/Box";
import { Diagram } from "../parts/Diagram";
import { Summary } from "./Summary";
import { TargetPanel } from "./TargetPanel";

interface Props {
  row: Row;
  detail: ChangeDetail;
  target?: string;
  events: BuildEvent[];
  isBuilding: boolean;
}

export function GraphView({ row, detail, target, events, isBuilding }: Props) {
  const { nodes, calls } = detail;
  const select = (id?: string) => go({ change: row.id, target: id });
  const boxes = useMemo(() => {
    // The history also knows of builds in a terminal, and the events also of work that needs no agent.
    const working = workingIn(isBuilding ? events : []);
    for (const call of calls) if (call.outcome === "running") working.add(call.target);
    return new Map(nodes.map((node) => [node.id, boxOf(node, working.has(node.id))]));
  }, [nodes, calls, events, isBuilding]);
  const arrows = nodes.flatMap((node) =>
    node.after.map((source) => ({ id: `${source} ${node.id}`, source, target: node.id })),
  );

  return (
    <div className="split">
      <Diagram
        boxes={boxes}
        arrows={arrows}
        selected={target}
        focus={target ?? (row.target || undefined)}
        onSelect={select}
      />
      <aside aria-label="Details">
        <select aria-label="Target" value={target ?? ""} onChange={(event) => select(event.target.value)}>
          <option value="">The whole change</option>
          {nodes.map((node) => (
            <option key={node.id} value={node.id}>
              {visible(node.id)} ({node.status})
            </option>
          ))}
        </select>
        {target ? (
          <TargetPanel key={target} row={row} target={target} events={events} />
        ) : (
          <Summary row={row} detail={detail} events={events} isBuilding={isBuilding} />
        )}
      </aside>
    </div>
  );
}

function boxOf(node: Target, isWorking: boolean): BoxData {
  const box = { name: node.id, text: `${node.edited ? "edited · " : ""}${node.title || node.kind}` };
  if (isWorking) return { ...box, tone: "working", label: "working" };
  return node.skipped
    ? { ...box, tone: "pending", label: "skipped" }
    : { ...box, tone: node.status, label: node.status };
}

function workingIn(events: BuildEvent[]): Set<string> {
  const working = new Set<string>();
  for (const { kind, target } of events) {
    if (kind === "working") working.add(target);
    else if (kind === "finished") working.clear();
    else if (["built", "restored", "adopted", "waiting", "failed"].includes(kind)) working.delete(target);
  }
  return working;
}
