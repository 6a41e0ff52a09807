export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

/** An unknown cost is never shown as $0. */
export function spent(calls: number, usd: number, unpriced: number): string {
  return calls ? `${count(calls, "call")}, ${unpriced ? "cost unknown" : `$${usd.toFixed(2)}`}` : "no calls";
}

export function duration(seconds: number): string {
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  return seconds < 3600 ? `${(seconds / 60).toFixed(1)} min` : `${(seconds / 3600).toFixed(1)} h`;
}
