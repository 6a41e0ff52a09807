import { visible } from "../data/api";
import type { BuildEvent } from "../data/types";

const ENDINGS: Record<number, string> = { 0: "done", 3: "waiting for you", 4: "at a limit", 130: "stopped" };

/** What builds and their agents have said since the page was opened. It stays scrolled to the end. */
export function Activity({ events }: { events: BuildEvent[] }) {
  if (!events.length) return null;
  return (
    <>
      <h3>Activity</h3>
      <div className="activity" role="log" tabIndex={0}>
        <div>
          {events.map((event, number) => (
            <div key={number} className={event.kind}>
              {event.target && <b>{visible(event.target)} </b>}
              {event.kind === "prompt" ? <Prompt text={event.message ?? ""} /> : wordsFor(event)}
            </div>
          ))}
        </div>
      </div>
    </>
  );
}

/** What a `manual` agent is asked. It is for pasting into an assistant, and too long to read here. */
function Prompt({ text }: { text: string }) {
  return (
    <>
      <button className="quiet" onClick={() => navigator.clipboard.writeText(text)}>
        Copy the prompt
      </button>
      <details>
        <summary>Show it</summary>
        {text}
      </details>
    </>
  );
}

function wordsFor({ kind, message, exit }: BuildEvent): string {
  if (kind === "output" || kind === "note") return message ?? "";
  if (kind === "finished") return `The build has finished: ${ENDINGS[exit ?? 0] ?? "failed"}.`;
  return message ? `${kind}: ${message}` : kind;
}
