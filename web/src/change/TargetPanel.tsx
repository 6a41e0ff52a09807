import { address, post, visible } from "../data/api";
import { href } from "../data/route";
import type { BuildEvent, Subject, TargetDetail } from "../data/types";
import { useAction } from "../data/useAction";
import { useFetched } from "../data/useFetched";
import { duration, spent } from "../data/words";
import { Badge, lookOf } from "../parts/Badge";
import { Checks, Commits, RulingLine, Shown } from "../parts/Evidence";
import { Documents } from "../parts/Documents";
import { Exhibits } from "../parts/Exhibits";
import { Notice } from "../parts/Notice";
import { Activity } from "./Activity";
import { Decision } from "./Decision";

export function TargetPanel({ subject, target, events }: { subject: Subject; target: string; events: BuildEvent[] }) {
  const change = subject.id;
  const { data, error } = useFetched<TargetDetail>(address("web/target", { change, target }), subject);
  // Held here, so that what was recorded stays on show once there is nothing left to decide.
  const decision = useAction();
  if (!data) return <Notice error={error} />;
  const { standing, why, task, checks, ruling, documents } = data;
  const needsPerson = data.question || data.offers.length > 0;

  return (
    <>
      <h2>
        {visible(target)} <Badge {...lookOf(standing)} />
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
      {needsPerson && <Decision change={change} latest={data} action={decision} />}
      <Notice {...decision} />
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
      <Documents change={change} documents={documents} open={documents.length <= 3} />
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
