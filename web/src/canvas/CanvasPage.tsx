import type { Edge } from "@xyflow/react";
import { useMemo, useState } from "react";
import { visible } from "../data/api";
import type { Fault } from "../data/types";
import { count } from "../data/words";
import type { BoxData } from "../parts/Box";
import { Diagram } from "../parts/Diagram";
import { Notice } from "../parts/Notice";
import { Faults } from "./Faults";
import { FileBar } from "./FileBar";
import { StepForm } from "./StepForm";
import type { Draft } from "./useDraft";
import { indexIn, useFaults } from "./useFaults";
import { useUndoKeys } from "./useUndoKeys";
import { withLink, withNewStep, withoutStep, type Workflow } from "./workflow";
import { WorkflowForm } from "./WorkflowForm";

/** A box's id is its node's place in the list, since a draft's own ids may change or repeat. */
export function CanvasPage({ draft }: { draft: Draft }) {
  const { workflow, edit } = draft;
  const { nodes } = workflow;
  const { faults, error } = useFaults(draft.text);
  const [chosen, choose] = useState<number>();
  const index = chosen !== undefined && chosen < nodes.length ? chosen : undefined;
  const boxes = useMemo(() => boxesOf(workflow, faults), [workflow, faults]);
  useUndoKeys(draft);

  function add() {
    edit(withNewStep(workflow));
    choose(nodes.length);
  }

  function remove(doomed: number) {
    edit(withoutStep(workflow, doomed));
    choose(undefined);
  }

  return (
    <main className="fills">
      <FileBar draft={draft} isSound={!faults.length} />
      <Notice error={error} />
      <div className="split">
        <div className="drawing">
          <div className="buttons tools">
            <button onClick={add}>Add node</button>
            <button disabled={!draft.undo} onClick={draft.undo} title="Ctrl+Z">
              Undo
            </button>
            <button disabled={!draft.redo} onClick={draft.redo} title="Ctrl+Shift+Z">
              Redo
            </button>
          </div>
          <Diagram
            boxes={boxes}
            arrows={arrowsOf(workflow, faults)}
            selected={index?.toString()}
            focus={index?.toString()}
            onSelect={(id) => choose(id === undefined ? id : Number(id))}
            onConnect={(source, target) => edit(withLink(workflow, nodes[Number(source)].id, nodes[Number(target)].id))}
          />
          {nodes.length > 0 && <Faults workflow={workflow} faults={faults} onChoose={choose} onChange={edit} />}
        </div>
        <aside aria-label="Details">
          <select
            aria-label="Node"
            value={index ?? ""}
            onChange={({ target }) => choose(target.value ? Number(target.value) : undefined)}
          >
            <option value="">The whole workflow</option>
            {nodes.map((step, number) => (
              <option key={number} value={number}>
                {visible(step.id)}
              </option>
            ))}
          </select>
          {index === undefined ? (
            <WorkflowForm workflow={workflow} onChange={edit} />
          ) : (
            <StepForm key={index} workflow={workflow} index={index} onChange={edit} onRemove={() => remove(index)} />
          )}
        </aside>
      </div>
    </main>
  );
}

function boxesOf({ nodes }: Workflow, faults: Fault[]): Map<string, BoxData> {
  const places = faults.map((fault) => indexIn("nodes", fault));
  return new Map(
    nodes.map((step, index) => {
      const own = places.filter((place) => place === index).length;
      const box = { name: step.id, text: step.title || step.goal || "" };
      return [String(index), { ...box, tone: own ? "invalid" : "fresh", label: own ? count(own, "fault") : "ready" }];
    }),
  );
}

function arrowsOf({ nodes, edges = [] }: Workflow, faults: Fault[]): Edge[] {
  const boxes = new Map(nodes.map((step, index) => [step.id, String(index)] as const).reverse());
  const faulty = new Set(faults.map((fault) => indexIn("edges", fault)));
  return edges.flatMap((link, index) => {
    const [source, target] = [boxes.get(link.from), boxes.get(link.to)];
    const look = faulty.has(index) ? { className: "invalid", label: "✗ fault" } : { label: visible(link.label ?? "") };
    return source && target ? [{ id: String(index), source, target, ...look }] : [];
  });
}
