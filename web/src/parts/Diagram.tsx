import {
  Controls,
  MarkerType,
  ReactFlow,
  ReactFlowProvider,
  useReactFlow,
  type Edge,
  type NodeChangeset,
} from "@xyflow/react";
import { useEffect, useMemo, useRef, useState, useSyncExternalStore } from "react";
import { Arrow } from "./Arrow";
import { Box, type BoxData, type BoxNode } from "./Box";
import { arranged, BOX, extentOf, LARGE } from "./layout";

const NODE_TYPES = { box: Box };
const EDGE_TYPES = { default: Arrow };
/** Below this zoom no word can be read, so boxes are drawn as plain blocks. */
const FAR = 0.35;
/** The zoom at which a part of the graph is shown, where the whole is too large or the screen too narrow. */
const READABLE = 0.9;
const NARROW = matchMedia("(width < 760px)");
const ARROW = { markerEnd: { type: MarkerType.ArrowClosed, width: 14, height: 14 }, selectable: false };

interface Props {
  boxes: Map<string, BoxData>;
  arrows: Edge[];
  selected?: string;
  /** The box to bring into view where not all can be shown. */
  focus?: string;
  onSelect: (id?: string) => void;
  onConnect?: (source: string, target: string) => void;
}

/** Boxes and arrows, laid out anew whenever the graph's shape changes. Tab reaches each box, and Enter chooses it. */
export function Diagram(props: Props) {
  return (
    <ReactFlowProvider>
      <Arranged {...props} />
    </ReactFlowProvider>
  );
}

function Arranged({ boxes, arrows, selected, focus, onSelect, onConnect }: Props) {
  const { fitView } = useReactFlow();
  const isLarge = boxes.size >= LARGE;
  const [isZoomedOut, setZoomedOut] = useState(false);
  const isFar = isLarge && isZoomedOut;
  const shape = JSON.stringify([[...boxes.keys()], arrows.map((arrow) => [arrow.source, arrow.target])]);
  const places = useMemo(() => arranged([...boxes.keys()], arrows, isLarge || Boolean(onConnect)), [shape]);
  const edges = useMemo(() => drawn(arrows, selected, isFar), [JSON.stringify(arrows), selected, isFar]);
  const [nodes, setNodes] = useState<BoxNode[]>([]);
  const frame = useRef<HTMLDivElement>(null);
  const placedAs = useRef(places);

  useEffect(() => {
    const keepsPlaces = placedAs.current === places;
    placedAs.current = places;
    setNodes((old) => {
      const known = new Map(old.map((node) => [node.id, node]));
      return [...boxes].map(([id, data]) => {
        const before = known.get(id);
        const position = keepsPlaces && before ? before.position : places.get(id)!;
        return reusing(before, { id, data, position, selected: id === selected });
      });
    });
  }, [boxes, places, selected]);

  const isNarrow = useSyncExternalStore(whenNarrowed, () => NARROW.matches);
  const centre = isLarge || isNarrow ? (focus ?? boxes.keys().next().value) : undefined;
  useEffect(() => {
    const fit = ({ width, height }: DOMRectReadOnly) => {
      const whole = extentOf(places);
      const showsAll = !centre || (!isLarge && Math.min(width / whole.width, height / whole.height) >= READABLE);
      fitView({ nodes: showsAll ? undefined : [{ id: centre }], maxZoom: showsAll ? 1 : READABLE, padding: "20px" });
    };
    // An observer is also called once at the start.
    const observer = new ResizeObserver(([{ contentRect }]) => fit(contentRect));
    observer.observe(frame.current!);
    return () => observer.disconnect();
  }, [places, centre]);

  function change(changes: NodeChangeset<BoxNode>) {
    setNodes((old) => changes.applyTo(old));
    const [before, after] = [nodes, changes.applyTo(nodes)].map((each) => each.find((node) => node.selected)?.id);
    if (before !== after) onSelect(after);
  }

  return (
    <div
      ref={frame}
      className={["diagram", onConnect && "editable", isLarge && "large", isFar && "far"].filter(Boolean).join(" ")}
    >
      <ReactFlow
        nodes={nodes}
        edges={edges}
        nodeTypes={NODE_TYPES}
        edgeTypes={EDGE_TYPES}
        defaultEdgeOptions={ARROW}
        onNodesChange={change}
        onViewportChange={({ zoom }) => setZoomedOut(zoom < FAR)}
        onConnect={({ source, target }) => onConnect?.(source, target)}
        nodesConnectable={Boolean(onConnect)}
        edgesFocusable={false}
        deleteKeyCode={null}
        multiSelectionKeyCode={null}
        selectionKeyCode={null}
        onlyRenderVisibleElements={isLarge}
        minZoom={0.05}
      >
        <Controls showInteractive={false} />
      </ReactFlow>
    </div>
  );
}

function whenNarrowed(listener: () => void) {
  NARROW.addEventListener("change", listener);
  return () => NARROW.removeEventListener("change", listener);
}

/** The same object if nothing about it differs, so that news of one box does not redraw five hundred. */
function reusing(before: BoxNode | undefined, wanted: Pick<BoxNode, "id" | "data" | "position" | "selected">): BoxNode {
  const saysTheSame = JSON.stringify(before?.data) === JSON.stringify(wanted.data);
  if (before && saysTheSame && before.position === wanted.position && before.selected === wanted.selected)
    return before;
  return { ...before, ...wanted, ...BOX, type: "box", ariaLabel: `${wanted.data.name}, ${wanted.data.label}` };
}

/** The chosen box's own arrows stand out, and are drawn over the others. From afar, those are too faint to see. */
function drawn(arrows: Edge[], selected: string | undefined, isFar: boolean): Edge[] {
  const isNear = (arrow: Edge) => arrow.source === selected || arrow.target === selected;
  return [
    ...(isFar ? [] : arrows.filter((arrow) => !isNear(arrow))),
    ...arrows.filter(isNear).map((arrow) => ({ className: "near", ...arrow })),
  ];
}
