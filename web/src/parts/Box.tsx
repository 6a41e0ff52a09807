import { Handle, Position, type Node, type NodeProps } from "@xyflow/react";
import { memo } from "react";
import { visible } from "../data/api";
import { MARKS, type Tone } from "./Badge";

export type BoxData = { name: string; text: string; tone: Tone; label: string };
export type BoxNode = Node<BoxData, "box">;

export const Box = memo(
  function Box({ data, isConnectable }: NodeProps<BoxNode>) {
    return (
      <div className={`box ${data.tone}`} title={visible(data.text)} data-mark={MARKS[data.tone]}>
        <Handle type="target" position={Position.Top} isConnectable={isConnectable} />
        <b>{visible(data.name)}</b>
        <span className="state">
          {MARKS[data.tone]} {data.label}
        </span>
        <span className="muted text">{visible(data.text)}</span>
        <Handle type="source" position={Position.Bottom} isConnectable={isConnectable} />
      </div>
    );
  },
  (before, after) => before.data === after.data,
);
