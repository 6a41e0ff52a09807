import { address, post, visible } from "../data/api";
import { href } from "../data/route";
import type { BuildEvent, Row, TargetDetail } from "../data/types";
import { useAction } from "../data/useAction";
import { useFetched } from "../data/useFetched";
import { duration, spent } from "../data/words";
import { Badge } from "../parts/Badge";
import { Checks, Commits, RulingLine, Shown } from "../parts/Evidence";
import { Documents, Exhibits } from "../parts/Exhibits";
import { Notice } from "../parts/Notice";
import { Activity } from "./Activity";
import { Decision } from "./Decision";

export function TargetPanel({ row, target, events }: { row: Row; target: string; events: BuildEvent[] }) {
  const change = row.id;
  const { data, error } = useFetched<TargetDetail>(address("web/target", { change, target }), row);
  if (!data) return <Notice error={error} />;
  const { standing, why, task, checks, ruling, documents } = data;
  const needsPerson = data.question || data.offers.length > 0;

  return (
    <>
      <h2>
        {visible(target)} <Badge tone={standing.status} label={standing.skipped ? "skipped" : undefined} />
      </h2>
      {standing.reasons.map((reason, number) => (
        <p key={number}>{reason}</p>
      ))}
      {why.map((each) => (
        <div key={each.target}>
          {each.target !== target && (
            <p>
              <a href={href({ change, target: each.target })}>{visible(each.target)}</a>:{" "}
              {each.standing.reasons.join("; ")}
            </p>
          )}
          <Exhibits exhibits={each.exhibits} />
        </div>
      ))}
      {data.can_retry && <Retry change={change} target={target} />}
      {needsPerson && <Decision change={change} latest={data} />}
      {data.kind === "gate" && standing.status === "waiting" ? (
        <p>
          <a href={href({ change, view: "approval" })}>Open the approval</a>
        </p>
      ) : (
        !needsPerson && standing.next && <p className="muted">{standing.next}</p>
      )}

      {(task || ruling || checks.length > 0) && <h3>Evidence</h3>}
      {task && <div className="line">Proof: {task.proof}</div>}
      {task && <Shown shown={task.shown} />}
      <Commits commits={task?.commits ?? []} />
      <Checks checks={task?.checks ?? checks} />
      {ruling && <RulingLine ruling={ruling} />}

      <Calls {...data} />
      <Activity events={events.filter((event) => event.target === target)} />
      <Documents documents={documents} open={documents.length <= 3} />
    </>
  );
}

function Retry({ change, target }: { change: string; target: string }) {
  const { run, error } = useAction();
  const retry = () => run(async () => void (await post(address("web/build", { change, again: target }))));
  return (
    <>
      <button onClick={retry}>Try it again</button>
      <Notice error={error} />
    </>
  );
}

function Calls({ calls, cost }: TargetDetail) {
  if (!calls.length) return null;
  return (
    <>
      <h3>{spent(cost.calls, cost.known_usd, cost.unpriced_calls)}</h3>
      {calls.map((call) => (
        <div key={call.number} className="line">
          <code>#{call.number}</code> {call.role}: {call.outcome}{" "}
          <span className="muted">
            {[
              call.model,
              call.seconds !== null && duration(call.seconds),
              call.usd !== null && `$${call.usd.toFixed(2)}`,
              call.detail,
            ]
              .filter(Boolean)
              .join(" · ")}
          </span>
        </div>
      ))}
    </>
  );
}
