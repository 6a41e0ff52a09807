import { BaseEdge, getBezierPath, type EdgeProps } from "@xyflow/react";
import { BOX } from "./layout";

/** One that leads back up, as in a cycle, goes round the boxes, where a straight one would be hidden behind them. */
export function Arrow(props: EdgeProps) {
  const { sourceX, sourceY, targetX, targetY, label, markerEnd } = props;
  const [path, labelX, labelY] =
    targetY < sourceY ? wayRound(sourceX, sourceY, targetX, targetY) : getBezierPath(props);
  return (
    <BaseEdge path={path} label={label} labelX={labelX} labelY={labelY} markerEnd={markerEnd} interactionWidth={0} />
  );
}

function wayRound(fromX: number, fromY: number, toX: number, toY: number): [string, number, number] {
  const side = Math.max(fromX, toX) + BOX.width / 2 + 32;
  return [`M${fromX} ${fromY}v6H${side}V${toY - 14}H${toX}V${toY}`, side, (fromY + toY) / 2];
}
