import { useEffect, useRef } from "react";

export interface Typing {
  field: EventTarget | null;
  inputType: string;
}

/**
 * The stretch of typing that is under way, which is undone as one. It ends with the field's focus, with a turn from
 * writing to erasing, and before a selection is replaced, so that undoing brings back any text that was taken away.
 */
export function useTyping() {
  const typing = useRef<Typing>(undefined);
  useEffect(() => {
    const listening = new AbortController();
    const goOnOrStart = ({ target: field, inputType }: InputEvent) => {
      const { selectionStart, selectionEnd } = field as HTMLInputElement;
      const isSame = typing.current?.field === field && typing.current.inputType === inputType;
      if (!isSame || selectionStart !== selectionEnd) typing.current = { field, inputType };
    };
    addEventListener("beforeinput", goOnOrStart, listening);
    for (const kind of ["focusout", "pointerdown"])
      addEventListener(kind, () => (typing.current = undefined), listening);
    return () => listening.abort();
  }, []);
  return typing;
}
