import { ChoiceField, TextField } from "./fields";
import { LinkList } from "./LinkList";
import { KINDS, MODELS, type Workflow } from "./workflow";

export function WorkflowForm({ workflow, onChange }: { workflow: Workflow; onChange: (workflow: Workflow) => void }) {
  const set = (fields: Partial<Workflow>) => onChange({ ...workflow, ...fields });
  const defaults = workflow.defaults ?? {};
  const setDefault = (fields: Workflow["defaults"]) => set({ defaults: { ...defaults, ...fields } });
  return (
    <>
      <TextField label="Name" value={workflow.name} onChange={(name) => set({ name })} />
      <TextField label="Description" value={workflow.description} onChange={(description) => set({ description })} />
      <div className="pair">
        <ChoiceField
          label="Default kind"
          choices={KINDS}
          value={defaults.kind}
          onChange={(kind) => setDefault({ kind })}
        />
        <ChoiceField
          label="Default model"
          choices={MODELS}
          value={defaults.model}
          onChange={(model) => setDefault({ model })}
        />
      </div>
      <TextField code label="Default folder for checks" value={defaults.cwd} onChange={(cwd) => setDefault({ cwd })} />
      {Boolean(workflow.edges?.length) && <h3>Edges</h3>}
      <LinkList workflow={workflow} onChange={onChange} />
      <p className="muted">
        Add a node and say what it is to do. For an edge, drag from the dot below one node to the dot above another.
      </p>
    </>
  );
}
