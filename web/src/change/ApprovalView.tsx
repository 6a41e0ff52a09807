import { useState } from "react";
import { address, post, visible } from "../data/api";
import { go } from "../data/route";
import type { Approval, Command, Done, Subject } from "../data/types";
import { useAction } from "../data/useAction";
import { useFetched } from "../data/useFetched";
import { useHeld } from "../data/useHeld";
import { Gaps } from "../parts/Evidence";
import { Documents } from "../parts/Documents";
import { Exhibits } from "../parts/Exhibits";
import { Notice } from "../parts/Notice";
import { Moved } from "./Moved";

export function ApprovalView({ subject }: { subject: Subject }) {
  const { data, error } = useFetched<Approval | null>(address("web/approval", { change: subject.id }), subject);
  if (data) return <Request change={subject.id} latest={data} />;
  return <p className="empty">{data === null ? "It is approved, for the content that is there now." : error}</p>;
}

function Request({ change, latest }: { change: string; latest: Approval }) {
  const { held, hasMoved, showLatest } = useHeld(latest);
  const [answer, setAnswer] = useState("");
  const action = useAction();
  const { question, changes, documents } = held;
  const approve = (thenBuild: boolean) =>
    action.run(async () => {
      const done = await post<Done>(address("web/approve", { change }), { seal: held.seal, answer });
      if (thenBuild && !done.goes_on) await post(address("web/build", { change }));
      go({ change });
    });

  return (
    <>
      <div className="scrolls">
        <div className="sheet">
          <h2>{question?.text ?? `Approve ${held.gate}?`}</h2>
          {changes.length > 0 && <h3>Changed since the last approval</h3>}
          <Exhibits exhibits={changes} />
          {held.tasks.length > 0 && <Boundaries {...held} />}
          <h3>Documents</h3>
          <Documents change={change} documents={documents} />
        </div>
      </div>
      <footer>
        {hasMoved && !action.busy && <Moved onRead={showLatest} />}
        <Notice {...action} />
        <div className="bar">
          <span className="muted grow">
            Commits go to <code>{held.branch}</code>
          </span>
          {question && question.options.length > 1 && (
            <select
              aria-label="Choice"
              value={answer || question.recommendation}
              onChange={(event) => setAnswer(event.target.value)}
            >
              {question.options.map((option) => (
                <option key={option}>{option}</option>
              ))}
            </select>
          )}
          <button disabled={action.busy} onClick={() => approve(false)}>
            Approve
          </button>
          <button disabled={action.busy} className="primary" onClick={() => approve(true)}>
            Approve and build
          </button>
        </div>
      </footer>
    </>
  );
}

function Boundaries({ tasks, project_commands, shell }: Approval) {
  return (
    <table>
      <thead>
        <tr>
          <th>Task</th>
          <th>May write</th>
          <th>Commands that flow will run</th>
        </tr>
      </thead>
      <tbody>
        {tasks.map((task) => (
          <tr key={task.id}>
            <td>
              <b>{visible(task.id)}</b> {task.title}{" "}
              {task.remark && <span className="badge pending">{task.remark}</span>}
              <Gaps gaps={task.exemptions} />
            </td>
            <td data-label="May write">
              {task.writes.map((path) => (
                <div key={path}>
                  <code>{path}</code>
                </div>
              ))}
            </td>
            <td data-label="Commands">
              <Commands commands={task.commands} />
            </td>
          </tr>
        ))}
        {project_commands.length > 0 && (
          <tr>
            <td colSpan={2}>The project's own checks</td>
            <td>
              <Commands commands={project_commands} />
            </td>
          </tr>
        )}
        {shell.length > 0 && (
          <tr>
            <td colSpan={3}>{shell.join(" ")}</td>
          </tr>
        )}
      </tbody>
    </table>
  );
}

function Commands({ commands }: { commands: Command[] }) {
  return commands.map(({ run, expects, weakness }, number) => (
    <div key={number} className="line">
      <code>$ {run}</code> {expects && <span className="muted">{expects}</span>}
      <Gaps gaps={weakness ? [`This check ${weakness}.`] : []} />
    </div>
  ));
}
