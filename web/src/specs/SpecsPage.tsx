import { href } from "../data/route";
import type { Capability, State } from "../data/types";
import { useFetched } from "../data/useFetched";
import { Badge } from "../parts/Badge";
import { Notice } from "../parts/Notice";

export function SpecsPage({ state }: { state?: State }) {
  const { data, error } = useFetched<Capability[]>("web/specs", state);
  if (!data?.length) return <main className="empty">{data ? "There is no main spec yet." : error}</main>;
  return (
    <main className="scrolls">
      <div className="sheet">
        <p className="muted">
          This page runs no check. To run them: <code>flow check proof</code>
        </p>
        {data.map((capability) => (
          <CapabilityTable key={capability.name} {...capability} />
        ))}
      </div>
    </main>
  );
}

function CapabilityTable({ name, requirements, proven, error }: Capability) {
  if (error) return <Notice error={error} />;
  return (
    <>
      <h2>
        {name}{" "}
        <span className="muted">
          {proven} of {requirements.length} proven
        </span>
      </h2>
      <table>
        <thead>
          <tr>
            <th>Requirement</th>
            <th>Status</th>
            <th>Tests</th>
            <th>Code</th>
            <th>Made by</th>
          </tr>
        </thead>
        <tbody>
          {requirements.map((each) => (
            <tr key={each.name}>
              <th scope="row">{each.name}</th>
              <td>
                <Badge tone={each.status} />
                <div>{each.reasons.join("; ") || each.proof}</div>
              </td>
              <Names names={each.tests} />
              <Names names={each.code} />
              <Names names={each.changes} placeOf={(change) => href({ change, view: "trace" })} />
            </tr>
          ))}
        </tbody>
      </table>
    </>
  );
}

function Names({ names, placeOf }: { names: string[]; placeOf?: (name: string) => string }) {
  return (
    <td className="names">
      {names.map((name) => (
        <div key={name}>
          <code>{placeOf ? <a href={placeOf(name)}>{name}</a> : name}</code>
        </div>
      ))}
    </td>
  );
}
