import { useState } from "react";
import { visible } from "../data/api";
import { CheckForm } from "./CheckForm";
import { ChoiceField, ListField, TextField } from "./fields";
import { LinkList } from "./LinkList";
import { KINDS, MODELS, NEW_CHECK, withLink, withStep, type Step, type Workflow } from "./workflow";

interface Props {
  workflow: Workflow;
  index: number;
  onChange: (workflow: Workflow) => void;
  onRemove: () => void;
}

export function StepForm({ workflow, index, onChange, onRemove }: Props) {
  const step = workflow.nodes[index];
  const set = (fields: Partial<Step>) => onChange(withStep(workflow, index, { ...step, ...fields }));
  const checks = step.acceptance ?? [];
  const others = workflow.nodes.filter((each) => each !== step).map((each) => each.id);

  return (
    <>
      <IdField id={step.id} taken={others} onChange={(id) => set({ id })} />
      <TextField label="Title" value={step.title} onChange={(title) => set({ title })} />
      <TextField label="Goal" value={step.goal} onChange={(goal) => set({ goal })} />
      <div className="field">
        <span>Comes after</span>
        <LinkList workflow={workflow} to={step.id} onChange={onChange} />
        <select
          aria-label="Add an edge from"
          value=""
          onChange={(event) => onChange(withLink(workflow, event.target.value, step.id))}
        >
          <option value="">Add an edge from…</option>
          {others.map((id, number) => (
            <option key={number} value={id}>
              {visible(id)}
            </option>
          ))}
        </select>
      </div>
      {checks.map((check, number) => (
        <CheckForm
          key={number}
          number={number + 1}
          check={check}
          onChange={(edited) => set({ acceptance: checks.with(number, edited) })}
          onRemove={() => set({ acceptance: checks.toSpliced(number, 1) })}
        />
      ))}
      <button className="quiet" onClick={() => set({ acceptance: [...checks, NEW_CHECK] })}>
        + Add check
      </button>
      <ListField label="Input" value={step.inputs} onChange={(inputs) => set({ inputs })} />
      <ListField label="Constraint" value={step.constraints} onChange={(constraints) => set({ constraints })} />
      <TextField label="Comments" value={step.comments} onChange={(comments) => set({ comments })} />
      <div className="pair">
        <ChoiceField label="Kind" choices={KINDS} value={step.kind} onChange={(kind) => set({ kind })} />
        <ChoiceField label="Model" choices={MODELS} value={step.model} onChange={(model) => set({ model })} />
      </div>
      <button onClick={onRemove}>Remove node</button>
    </>
  );
}

/** On its way to "test-all", an id may pass through "test". It must not take that node's edges with it. */
function IdField({ id, taken, onChange }: { id: string; taken: string[]; onChange: (id: string) => void }) {
  const [refused, setRefused] = useState<string>();
  function type(text: string) {
    setRefused(taken.includes(text) ? text : undefined);
    if (!taken.includes(text)) onChange(text);
  }
  return (
    <label className="field">
      <span>Id</span>
      <input
        className="code"
        value={refused ?? id}
        onChange={(event) => type(event.target.value)}
        onBlur={() => setRefused(undefined)}
      />
      {refused !== undefined && <span className="gap">⚠ Another node has this id.</span>}
    </label>
  );
}
