import { useEffect, useState } from "react";
import { post } from "../data/api";
import type { Fault } from "../data/types";

const TYPING_MS = 150;

/** What `flow import` would say of this text, asked for whenever the typing pauses. */
export function useFaults(text: string): { faults: Fault[]; error?: string } {
  const [result, setResult] = useState<{ faults: Fault[]; error?: string }>({ faults: [] });
  useEffect(() => {
    let isCurrent = true;
    const timer = setTimeout(async () => {
      const next = await post<Fault[]>("web/canvas/faults", { text }).then(
        (faults) => ({ faults }),
        (error: Error) => ({ faults: [], error: error.message }),
      );
      if (isCurrent) setResult(next);
    }, TYPING_MS);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [text]);
  return result;
}

/** The place in `list` of what a fault is about. */
export function indexIn(list: "nodes" | "edges", fault: Fault): number | undefined {
  const [, name, index] = fault.locator.split("/");
  return name === list && index ? Number(index) : undefined;
}
