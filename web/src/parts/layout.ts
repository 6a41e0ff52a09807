import { Graph, layout } from "@dagrejs/dagre";
import type { XYPosition } from "@xyflow/react";

export const BOX = { width: 230, height: 48 };

/** Each box's top left corner, with arrows pointing down. */
export function arranged(ids: string[], arrows: { source: string; target: string }[]): Map<string, XYPosition> {
  // Numbers stand for the ids, since the library keeps them as the keys of plain objects.
  const keys = new Map(ids.map((id, number) => [id, `n${number}`]));
  const graph = new Graph();
  graph.setGraph({ nodesep: 20, ranksep: 26, ranker: "tight-tree" });
  for (const key of keys.values()) graph.setNode(key, { ...BOX });
  for (const { source, target } of arrows) graph.setEdge(keys.get(source)!, keys.get(target)!, {});
  layout(graph);
  return new Map(
    ids.map((id) => {
      const { x, y } = graph.node(keys.get(id)!);
      return [id, { x: x - BOX.width / 2, y: y - BOX.height / 2 }];
    }),
  );
}
