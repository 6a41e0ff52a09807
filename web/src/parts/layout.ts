import { Graph, layout } from "@dagrejs/dagre";
import type { XYPosition } from "@xyflow/react";

export const BOX = { width: 230, height: 48 };

/** From this many boxes on, a graph is too large to take in at once. */
export const LARGE = 30;

interface Link {
  source: string;
  target: string;
}

/** Each box's top left corner, with arrows pointing down. */
export function arranged(ids: string[], arrows: Link[], isRoomy: boolean): Map<string, XYPosition> {
  // Numbers stand for the ids, since the library keeps them as the keys of plain objects.
  const keys = new Map(ids.map((id, number) => [id, `n${number}`]));
  const graph = new Graph();
  graph.setGraph({ nodesep: 20, ranksep: isRoomy ? 56 : 26, ranker: "tight-tree" });
  for (const key of keys.values()) graph.setNode(key, { ...BOX });
  for (const { source, target } of ids.length < LARGE ? arrows : betweenNeighbours(ids, arrows))
    graph.setEdge(keys.get(source)!, keys.get(target)!, {});
  layout(graph);
  return new Map(
    ids.map((id) => {
      const { x, y } = graph.node(keys.get(id)!);
      // The library fills each row from the right.
      return [id, { x: -x - BOX.width / 2, y: y - BOX.height / 2 }];
    }),
  );
}

export function extentOf(places: Map<string, XYPosition>): typeof BOX {
  const span = (numbers: number[]) => Math.max(...numbers) - Math.min(...numbers);
  const corners = [...places.values()];
  return {
    width: span(corners.map(({ x }) => x)) + BOX.width,
    height: span(corners.map(({ y }) => y)) + BOX.height,
  };
}

/**
 * The arrows that decide each box's row. The library keeps a lane free for a longer one in every row that it
 * crosses, which makes a large graph many times as wide, and as slow to lay out.
 */
function betweenNeighbours(ids: string[], arrows: Link[]): Link[] {
  const leadingTo = Map.groupBy(arrows, (arrow) => arrow.target);
  const rows = new Map<string, number>();
  function rowOf(id: string): number {
    if (!rows.has(id)) {
      rows.set(id, 0); // So that a cycle ends here.
      rows.set(id, Math.max(0, ...(leadingTo.get(id) ?? []).map((arrow) => rowOf(arrow.source) + 1)));
    }
    return rows.get(id)!;
  }
  ids.forEach(rowOf);
  return arrows.filter(({ source, target }) => rowOf(target) === rowOf(source) + 1);
}
