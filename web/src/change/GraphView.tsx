import { useMemo } from "react";
import { visible } from "../data/api";
import { go } from "../data/route";
import type { BuildEvent, ChangeDetail, Row, Subject, Target } from "../data/types";
import { lookOf } from "../parts/Badge";
import type { BoxData } from "../parts/Box";
import { Diagram } from "../parts/Diagram";
import { Summary } from "./Summary";
import { TargetPanel } from "./TargetPanel";

interface Props {
  subject: Subject;
  row?: Row;
  detail: ChangeDetail;
  target?: string;
  events: BuildEvent[];
}

export function GraphView({ subject, row, detail, target, events }: Props) {
  const { nodes } = detail;
  const select = (id?: string) => go({ change: subject.id, target: id });
  const boxes = useMemo(() => new Map(nodes.map((node) => [node.id, boxOf(node)])), [nodes]);
  const arrows = nodes.flatMap((node) =>
    node.after.map((source) => ({ id: `${source} ${node.id}`, source, target: node.id })),
  );

  return (
    <div className="split">
      <Diagram
        boxes={boxes}
        arrows={arrows}
        selected={target}
        focus={target ?? (row?.target || undefined)}
        onSelect={select}
      />
      <aside aria-label="Details">
        <select aria-label="Target" value={target ?? ""} onChange={(event) => select(event.target.value)}>
          <option value="">The whole change</option>
          {nodes.map((node) => (
            <option key={node.id} value={node.id}>
              {visible(node.id)} ({lookOf(node).label})
            </option>
          ))}
        </select>
        {target ? (
          <TargetPanel key={target} subject={subject} target={target} events={events} />
        ) : (
          <Summary change={subject.id} row={row} detail={detail} events={events} />
        )}
      </aside>
    </div>
  );
}

function boxOf(node: Target): BoxData {
  return { name: node.id, text: `${node.edited ? "edited · " : ""}${node.title || node.kind}`, ...lookOf(node) };
}
