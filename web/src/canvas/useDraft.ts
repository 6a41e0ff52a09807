import { useEffect, useMemo, useState } from "react";
import { useTyping, type Typing } from "./useTyping";
import { asText, BLANK, type Workflow } from "./workflow";

const STEPS_KEPT = 200;
const OPEN_FILE = "canvas file";

interface History {
  past: Workflow[];
  workflow: Workflow;
  future: Workflow[];
  /** The typing that the last edit was part of. */
  typing?: Typing;
}

/** The file that a drawing came from, or was last saved as. */
export interface Origin {
  path: string;
  version: string;
  text: string;
}

export type Draft = ReturnType<typeof useDraft>;
export const NO_FILE: Origin = { path: "", version: "", text: asText(BLANK) };

/** The file that this tab had open, which outlasts a reload. */
export const lastFile = () => sessionStorage.getItem(OPEN_FILE) ?? "";

export function useDraft() {
  const [history, setHistory] = useState<History>({ past: [], workflow: BLANK, future: [] });
  const [origin, setOrigin] = useState(NO_FILE);
  const latestTyping = useTyping();
  const { past, workflow, future } = history;
  const text = useMemo(() => asText(workflow), [workflow]);
  const isUnsaved = text !== origin.text;

  useEffect(() => {
    if (!isUnsaved) return;
    const warn = (event: Event) => event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, [isUnsaved]);

  function edit(next: Workflow) {
    if (next === workflow) return;
    const typing = latestTyping.current;
    const goesOn = typing && typing === history.typing;
    setHistory({ past: goesOn ? past : [...past.slice(-STEPS_KEPT), workflow], workflow: next, future: [], typing });
  }

  function saved(file: Origin) {
    setOrigin(file);
    sessionStorage.setItem(OPEN_FILE, file.path);
  }

  function open(file: Origin) {
    const opened: Workflow = JSON.parse(file.text);
    setHistory({ past: [], workflow: opened, future: [] });
    saved({ ...file, text: asText(opened) });
  }

  const undo = () => setHistory({ past: past.slice(0, -1), workflow: past.at(-1)!, future: [workflow, ...future] });
  const redo = () => setHistory({ past: [...past, workflow], workflow: future[0], future: future.slice(1) });
  return {
    workflow,
    text,
    origin,
    isUnsaved,
    edit,
    open,
    saved,
    undo: past.length ? undo : undefined,
    redo: future.length ? redo : undefined,
  };
}
