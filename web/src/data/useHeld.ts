import { useState } from "react";

/**
 * Keeps what a person is deciding on still while they read. If newer content took its place unasked, a click that
 * was meant for the old would approve the new. Once they have decided, `release` lets the next content in.
 */
export function useHeld<T extends { seal: string }>(latest: T) {
  const [held, setHeld] = useState(latest);
  const [released, setReleased] = useState<T>();
  const hasMoved = held.seal !== latest.seal;
  if (hasMoved && held === released) setHeld(latest);
  return { held, hasMoved, showLatest: () => setHeld(latest), release: () => setReleased(held) };
}
