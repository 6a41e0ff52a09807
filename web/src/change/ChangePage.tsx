import { useMemo } from "react";
import { RowBadge, StandingBadge } from "../board/RowBadge";
import { address, post, visible } from "../data/api";
import { isAdmitted, stopBuilding } from "../data/live";
import { href, type Route } from "../data/route";
import type { BuildEvent, ChangeDetail, Row } from "../data/types";
import { useAction } from "../data/useAction";
import { useFetched } from "../data/useFetched";
import { spent } from "../data/words";
import { Notice } from "../parts/Notice";
import { ApprovalView } from "./ApprovalView";
import { FilesView } from "./FilesView";
import { GraphView } from "./GraphView";
import { Timeline } from "./Timeline";
import { TraceView } from "./TraceView";

const VIEWS = { graph: "Graph", approval: "Approval", files: "Files", trace: "Trace", timeline: "Timeline" };

interface Props extends Route {
  change: string;
  /** A change that was archived before this owner started has no row. */
  row?: Row;
  events: BuildEvent[];
}

export function ChangePage({ change, row, view = "graph", target, file, events }: Props) {
  const turn = events.findLast((event) => event.kind !== "output");
  const subject = useMemo(() => ({ id: change }), [change, row, turn]);
  const { data: detail, error } = useFetched<ChangeDetail>(address("web/change", { change }), subject);
  const action = useAction();
  const build = () => action.run(async () => void (await post(address("web/build", { change }))));
  const needsApproval = detail?.nodes.some((node) => node.kind === "gate" && node.id === row?.target);

  return (
    <main className="fills">
      <div className="bar">
        <h1>{visible(change)}</h1>
        {row ? <RowBadge row={row} /> : detail && <StandingBadge standing={detail.standing} />}
        <span className="muted grow">{row && !row.error && progressOf(row)}</span>
        {row && (row.can_stop || isAdmitted(row)) ? (
          <button onClick={() => action.run(() => stopBuilding(row))}>Stop</button>
        ) : !detail?.can_build ? null : needsApproval && view !== "approval" ? (
          <a className="button primary" href={href({ change, view: "approval" })}>
            Review and approve
          </a>
        ) : (
          <button
            className={needsApproval || detail.standing === "complete" ? "" : "primary"}
            disabled={action.busy}
            onClick={build}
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
      {detail?.no_agent && <p className="notice waiting">{detail.no_agent}</p>}
      {row && <LastFailure row={row} events={events} chosen={target} />}
      {view === "approval" && <ApprovalView subject={subject} />}
      {view === "files" && <FilesView subject={subject} file={file} />}
      {view === "trace" && <TraceView subject={subject} />}
      {view === "timeline" && detail && <Timeline change={change} calls={detail.calls} />}
      {view === "graph" && detail && (
        <GraphView subject={subject} row={row} detail={detail} target={target} events={events} />
      )}
    </main>
  );
}

function progressOf(row: Row): string {
  return `${row.state} · ${row.tasks_done} of ${row.tasks_total} tasks · ${spent(row.calls, row.usd, row.unpriced_calls)}`;
}

/** What went wrong, on every view. A build that ended before it reached any target says so only in its events. */
function LastFailure({ row, events, chosen }: { row: Row; events: BuildEvent[]; chosen?: string }) {
  const [last, end] = events.slice(-2);
  if (!row.failure)
    return (
      <Notice error={end?.kind === "finished" && last.kind === "failed" && !last.target ? last.message : undefined} />
    );
  if (row.target === chosen) return null;
  return (
    <p className="notice invalid" role="alert">
      ✗ <a href={href({ change: row.id, target: row.target })}>{visible(row.target)}</a> failed: {row.failure}
    </p>
  );
}
