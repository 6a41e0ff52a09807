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
        <NewLink sources={others} onAdd={(from) => onChange(withLink(workflow, from, step.id))} />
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

/** Choosing adds nothing, since the arrow keys choose each entry of a closed list in turn. */
function NewLink({ sources, onAdd }: { sources: string[]; onAdd: (from: string) => void }) {
  const [from, setFrom] = useState("");
  return (
    <div className="spread">
      <select
        className="grow"
        aria-label="Add an edge from"
        value={from}
        onChange={(event) => setFrom(event.target.value)}
      >
        <option value="">Add an edge from…</option>
        {sources.map((id, number) => (
          <option key={number} value={id}>
            {visible(id)}
          </option>
        ))}
      </select>
      <button disabled={!sources.includes(from)} onClick={() => onAdd(from)}>
        Add edge
      </button>
    </div>
  );
}

/**
 * On its way to "test-all", an id may pass through "test", and must not take that node's edges with it. While the
 * text is another node's id, this node has the id that it had before the typing began.
 */
function IdField({ id, taken, onChange }: { id: string; taken: string[]; onChange: (id: string) => void }) {
  const [earlier, setEarlier] = useState(id);
  const [refused, setRefused] = useState<string>();
  const isRefused = refused !== undefined && taken.includes(refused) && id === earlier;
  function type(text: string) {
    setRefused(taken.includes(text) ? text : undefined);
    onChange(taken.includes(text) ? earlier : text);
  }
  return (
    <div className="field">
      <label htmlFor="node-id">Id</label>
      <input
        id="node-id"
        className="code"
        value={isRefused ? refused : id}
        onFocus={() => setEarlier(id)}
        onChange={(event) => type(event.target.value)}
      />
      {isRefused && <span className="gap">⚠ Another node has this id, so this one is still {visible(id)}.</span>}
    </div>
  );
}
