import { useEffect, useState } from "react";
import { visible } from "../data/api";
import { href } from "../data/route";
import type { Span } from "../data/types";
import { count, duration } from "../data/words";
import { MARKS, type Tone } from "../parts/Badge";

// A longer pause than this starts a new scale, or one night between two builds would flatten both.
const PAUSE_SECONDS = 300;

interface Stretch {
  start: number;
  end: number;
  calls: Span[];
}

export function Timeline({ change, calls }: { change: string; calls: Span[] }) {
  const now = useNow(calls.some((call) => call.outcome === "running"));
  const lengthOf = (call: Span) => (call.outcome === "running" ? Math.max(now - call.started, 0) : (call.seconds ?? 0));
  if (!calls.length) return <p className="empty">No agent has been called for this change on this machine.</p>;

  return (
    <div className="scrolls">
      {stretches(calls, lengthOf)
        .reverse()
        .map(({ start, end, calls }) => {
          const share = (seconds: number) => `${(100 * seconds) / (end - start || 1)}%`;
          return (
            <section key={start} className="sheet">
              <h2>
                {new Date(start * 1000).toLocaleString()}{" "}
                <small className="muted">
                  {count(calls.length, "call")} in {duration(end - start)}
                </small>
              </h2>
              <ol className="timeline">
                {calls.map((call) => (
                  <li key={call.number} className={toneOf(call)} title={call.detail}>
                    <span>
                      <a href={href({ change, target: call.target === "task:batch" ? undefined : call.target })}>
                        {visible(call.target)}
                      </a>{" "}
                      <small className="muted">
                        {call.role}
                        {call.attempt > 1 && `, attempt ${call.attempt}`}
                      </small>
                    </span>
                    <span className="track" role="img" aria-label={`Started after ${duration(call.started - start)}`}>
                      <span style={{ left: share(call.started - start), width: share(lengthOf(call)) }} />
                    </span>
                    <small>
                      {MARKS[toneOf(call)]} {call.outcome}, {duration(lengthOf(call))}
                    </small>
                  </li>
                ))}
              </ol>
            </section>
          );
        })}
    </div>
  );
}

function toneOf({ outcome }: Span): Tone {
  return outcome === "running" ? "working" : outcome === "done" ? "fresh" : "invalid";
}

function stretches(calls: Span[], lengthOf: (call: Span) => number): Stretch[] {
  const found: Stretch[] = [];
  for (const call of calls) {
    if (!found.length || call.started > found.at(-1)!.end + PAUSE_SECONDS) {
      found.push({ start: call.started, end: call.started, calls: [] });
    }
    const last = found.at(-1)!;
    last.calls.push(call);
    last.start = Math.min(last.start, call.started);
    last.end = Math.max(last.end, call.started + lengthOf(call));
  }
  return found;
}

function useNow(isTicking: boolean): number {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = isTicking ? setInterval(() => tick(Date.now()), 1000) : undefined;
    return () => clearInterval(timer);
  }, [isTicking]);
  return Date.now() / 1000;
}
