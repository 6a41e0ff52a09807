import { useEffect } from "react";
import { FILE_BOX } from "./FileBar";
import type { Draft } from "./useDraft";

const isFileBox = (event: Event) => (event.target as Element).id === FILE_BOX;

/** Ctrl+Z undoes the drawing, except in the File box, whose text is no part of the drawing. */
export function useUndoKeys({ undo, redo }: Draft) {
  useEffect(() => {
    const listening = new AbortController();
    const onKey = (event: KeyboardEvent) => {
      if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z" || isFileBox(event)) return;
      event.preventDefault();
      (event.shiftKey ? redo : undo)?.();
    };
    // The browser has one history for all fields, so from the File box it would go on into those of the drawing.
    const onInput = (event: InputEvent) => {
      if (event.inputType.startsWith("history") && !isFileBox(event)) event.preventDefault();
    };
    addEventListener("keydown", onKey, listening);
    addEventListener("beforeinput", onInput, listening);
    return () => listening.abort();
  }, [undo, redo]);
}
