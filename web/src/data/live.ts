import { useEffect, useReducer } from "react";
import { address, parse, post } from "./api";
import type { BuildEvent, Row, State, Update } from "./types";

const EVENTS_KEPT = 300;
const PARKED = ["waiting", "merge_wait", "rejected", "stalled", "failed"];
const ADMITTED = ["queued", "blocked", "building", "resolving", "checking", "accepting", "merging"];

export interface Live {
  state?: State;
  /** By change, oldest first. */
  events: Record<string, BuildEvent[]>;
  connected: boolean;
}

/** Whether a run has the change in hand. */
export const isAdmitted = (row: Row) => ADMITTED.includes(row.phase);
/** Whether a run has set the change aside until a person acts. */
export const isParked = (row: Row) => PARKED.includes(row.phase);

export async function stopBuilding({ id: change, can_stop }: Row): Promise<void> {
  await (can_stop ? post(address("web/stop-build", { change })) : post("v1/force-stop-change", { change }));
}

/** The owner's state, kept current by its stream of events. The browser connects again by itself. */
export function useLive(): Live {
  const [live, dispatch] = useReducer(updated, { events: Object.create(null), connected: true });
  useEffect(() => {
    const stream = new EventSource("v1/events");
    stream.onmessage = (message) => dispatch(parse<Update>(message.data));
    stream.onerror = () => dispatch({ kind: "lost" });
    return () => stream.close();
  }, []);
  return live;
}

function updated(live: Live, update: Update | { kind: "lost" }): Live {
  if (update.kind === "lost") return { ...live, connected: false };
  if (update.kind === "state") return { ...live, state: update.state, connected: true };
  if (update.kind === "event") {
    const { change } = update.event;
    const kept = [...(live.events[change] ?? []), update.event].slice(-EVENTS_KEPT);
    // With no prototype, a change may be called "constructor".
    return { ...live, events: Object.assign(Object.create(null), live.events, { [change]: kept }) };
  }
  const state = live.state!;
  if (update.kind === "mode") return { ...live, state: { ...state, mode: update.mode, reason: update.reason ?? "" } };
  const id = update.kind === "gone" ? update.gone : update.change.id;
  const changes = state.changes.filter((row) => row.id !== id);
  if (update.kind === "change") changes.push(update.change);
  return { ...live, state: { ...state, changes: changes.sort((a, b) => (a.id < b.id ? -1 : 1)) } };
}
