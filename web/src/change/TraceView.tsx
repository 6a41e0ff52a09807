import { address, visible } from "../data/api";
import { href } from "../data/route";
import type { Subject, Trace } from "../data/types";
import { useFetched } from "../data/useFetched";
import { count } from "../data/words";
import { Badge } from "../parts/Badge";
import { Checks, Commits, Gaps, RulingLine, Shown } from "../parts/Evidence";

export function TraceView({ subject }: { subject: Subject }) {
  const { data, error } = useFetched<Trace>(address("web/trace", { change: subject.id }), subject);
  if (!data?.threads.length) return <p className="empty">{data ? "There is no requirement or task yet." : error}</p>;
  return (
    <div className="scrolls">
      <div className="sheet">
        <h2>
          From requirement to proof{" "}
          <Badge tone={data.gaps ? "stale" : "fresh"} label={data.gaps ? count(data.gaps, "gap") : "no gaps"} />
        </h2>
        <Gaps gaps={data.closing_gaps} />
        {data.notes.map((note) => (
          <p key={note} className="muted">
            {note}
          </p>
        ))}
        <table>
          <thead>
            <tr>
              <th>Requirement</th>
              <th>Task</th>
              <th>Commits</th>
              <th>Checks now</th>
              <th>Proof</th>
            </tr>
          </thead>
          <tbody>
            {data.threads.map((thread) => (
              <Thread key={thread.requirement} change={subject.id} {...thread} />
            ))}
          </tbody>
        </table>
        {data.checks.length > 0 && <h3>Checks on the whole change</h3>}
        <Checks checks={data.checks} />
        {data.rulings.length > 0 && <h3>Decisions</h3>}
        {data.rulings.map((ruling) => (
          <RulingLine key={ruling.target} ruling={ruling} />
        ))}
      </div>
    </div>
  );
}

function Thread({ change, requirement, tasks, gaps }: Trace["threads"][number] & { change: string }) {
  const heading = (
    <th scope="row" rowSpan={tasks.length || 1}>
      {requirement || "(none)"}
    </th>
  );
  if (!tasks.length)
    return (
      <tr>
        {heading}
        <td colSpan={4}>{gaps.length ? <Gaps gaps={gaps} /> : "It needs no task."}</td>
      </tr>
    );
  return tasks.map((task, number) => (
    <tr key={task.target}>
      {number === 0 && heading}
      <td>
        <a href={href({ change, target: task.target })}>{visible(task.target)}</a> {task.title}
        <Gaps gaps={task.gaps} />
      </td>
      <td>
        <Commits commits={task.commits} />
      </td>
      <td>
        <Checks checks={task.checks} />
      </td>
      <td data-label="Proof">
        <div>{task.proof}</div>
        <Shown shown={task.shown} />
      </td>
    </tr>
  ));
}
