import { visible } from "../data/api";
import { Remove } from "./fields";
import type { Link, Workflow } from "./workflow";

interface Props {
  workflow: Workflow;
  /** Only the edges that lead to this node. */
  to?: string;
  onChange: (workflow: Workflow) => void;
}

export function LinkList({ workflow, to, onChange }: Props) {
  const links = workflow.edges ?? [];
  const set = (edges: Link[]) => onChange({ ...workflow, edges });
  return links.map((link, index) => {
    const name = visible(`${link.from} → ${link.to}`);
    return (
      (to === undefined || link.to === to) && (
        <div key={index} className="spread link">
          <code>{name}</code>
          <input
            aria-label={`Label of ${name}`}
            placeholder="Label"
            value={link.label ?? ""}
            onChange={(event) => set(links.with(index, { ...link, label: event.target.value || undefined }))}
          />
          <Remove what={name} onClick={() => set(links.toSpliced(index, 1))} />
        </div>
      )
    );
  });
}
