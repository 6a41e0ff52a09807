import { useState } from "react";

/**
 * Keeps what a person is deciding on still while they read. If newer content took its place unasked, a click that
 * was meant for the old would approve the new.
 */
export function useHeld<T extends { seal: string }>(latest: T) {
  const [held, setHeld] = useState(latest);
  return { held, hasMoved: held.seal !== latest.seal, showLatest: () => setHeld(latest) };
}
