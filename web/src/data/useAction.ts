import { useRef, useState } from "react";

export interface Action {
  busy: boolean;
  message?: string;
  error?: string;
  /** `work` may return a sentence on what it did. */
  run: (work: () => Promise<string | void>) => Promise<void>;
}

/** Something that a person asked for, and how it went. Asking again meanwhile, as a double click does, is ignored. */
export function useAction(): Action {
  const [outcome, setOutcome] = useState<Omit<Action, "run">>({ busy: false });
  const isRunning = useRef(false);
  async function run(work: () => Promise<string | void>) {
    if (isRunning.current) return;
    isRunning.current = true;
    setOutcome({ busy: true });
    try {
      setOutcome({ busy: false, message: (await work()) || undefined });
    } catch (error) {
      setOutcome({ busy: false, error: (error as Error).message });
    }
    isRunning.current = false;
  }
  return { ...outcome, run };
}
