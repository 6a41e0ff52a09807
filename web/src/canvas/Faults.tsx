import { visible } from "../data/api";
import type { Fault } from "../data/types";
import { indexIn } from "./useFaults";
import { withValue, type Workflow } from "./workflow";

interface Props {
  workflow: Workflow;
  faults: Fault[];
  onChoose: (index?: number) => void;
  onChange: (workflow: Workflow) => void;
}

/** Each fault leads to its node. One that no field reaches comes with a button that mends it. */
export function Faults({ workflow, faults, onChoose, onChange }: Props) {
  return (
    <section className="faults" aria-label="Faults" aria-live="polite">
      {faults.map((fault, number) => {
        const { mend } = fault;
        const index = indexIn("nodes", fault);
        const step = index === undefined ? undefined : workflow.nodes[index];
        const message = step
          ? fault.message.replace(`/nodes/${index}/`, () => `${step.id}, `)
          : fault.message.replace(/^\/edges\/\d+: /, "");
        return (
          <div key={number}>
            <button className="quiet invalid" onClick={() => onChoose(index)}>
              ✗ {visible(mend ? `${message}.` : `${message}. ${fault.remedy}`)}
            </button>
            {mend && (
              <button className="quiet" onClick={() => onChange(withValue(workflow, mend.where, mend.value))}>
                {visible(mend.label)}
              </button>
            )}
          </div>
        );
      })}
    </section>
  );
}
