import { RowBadge } from "../board/RowBadge";
import { address, post, visible } from "../data/api";
import { isUnderWay } from "../data/live";
import { href } from "../data/route";
import type { BuildEvent, ChangeDetail, Row } from "../data/types";
import { useAction } from "../data/useAction";
import { useFetched } from "../data/useFetched";
import { spent } from "../data/words";
import { Notice } from "../parts/Notice";
import { ApprovalView } from "./ApprovalView";
import { GraphView } from "./GraphView";
import { Timeline } from "./Timeline";
import { TraceView } from "./TraceView";

const VIEWS = { graph: "Graph", approval: "Approval", trace: "Trace", timeline: "Timeline" };

interface Props {
  row: Row;
  view: string;
  target?: string;
  events: BuildEvent[];
}

export function ChangePage(props: Props) {
  const { row } = props;
  if (row.state !== "archived") return <ActiveChange {...props} />;
  return (
    <main className="empty">
      <h1>
        {visible(row.id)} <RowBadge row={row} />
      </h1>
      <p>It is archived. {row.reason}</p>
    </main>
  );
}

function ActiveChange({ row, view, target, events }: Props) {
  const change = row.id;
  const { data, error } = useFetched<{ change: ChangeDetail; building: boolean }>(
    address("web/change", { change }),
    row,
  );
  const action = useAction();
  const send = (path: string) => action.run(async () => void (await post(address(path, { change }), { change })));
  const isBuilding = data?.building || isUnderWay(row);
  const needsApproval = data?.change.nodes.some((node) => node.id === row.target && node.kind === "gate");

  return (
    <main className="fills">
      <div className="bar">
        <h1>{visible(change)}</h1>
        <RowBadge row={row} />
        <span className="muted grow" hidden={Boolean(row.error)}>
          {row.state} · {row.tasks_done} of {row.tasks_total} tasks · {spent(row.calls, row.usd, row.unpriced_calls)}
        </span>
        {isBuilding ? (
          <button onClick={() => send(data?.building ? "web/stop-build" : "v1/force-stop-change")}>Stop</button>
        ) : needsApproval && view !== "approval" ? (
          <a className="button primary" href={href({ change, view: "approval" })}>
            Review and approve
          </a>
        ) : (
          <button
            className={needsApproval || row.complete ? "" : "primary"}
            disabled={action.busy || !data}
            onClick={() => send("web/build")}
          >
            Build
          </button>
        )}
      </div>
      <nav className="tabs" aria-label="Views">
        {Object.entries(VIEWS).map(([name, label]) => (
          <a key={name} href={href({ change, view: name })} aria-current={name === view ? "page" : undefined}>
            {label}
          </a>
        ))}
      </nav>
      <Notice error={action.error ?? error} />
      {view === "approval" && <ApprovalView row={row} />}
      {view === "trace" && <TraceView row={row} />}
      {view === "timeline" && data && <Timeline change={change} calls={data.change.calls} />}
      {view === "graph" && data && (
        <GraphView row={row} detail={data.change} target={target} events={events} isBuilding={isBuilding} />
      )}
    </main>
  );
}
