// Every address here is relative, so that it keeps the token in the page's own path.

const SESSION = new URLSearchParams(location.search).get("session") ?? "";

export const LOST =
  "This page has lost flow, so it may be out of date. If flow web has ended, run it again. " +
  "Then open the address that it prints, since each start has its own.";

// Terminal escapes, and the marks that reorder text so that a command reads as another.
const UNSEEN = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Values under these keys go back to flow as they came, so they are made `visible` only where they are shown. */
const NAMES = new Set(["id", "change", "gone", "target", "after", "names", "options", "recommendation"]);

export function visible(text: string): string {
  return text.replace(UNSEEN, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`;
  });
}

function forDisplay(value: unknown): unknown {
  if (typeof value === "string") return visible(value);
  if (Array.isArray(value)) return value.map(forDisplay);
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, each]) => [key, isName(key, each) ? each : forDisplay(each)]),
  );
}

function isName(key: string, value: unknown): boolean {
  return NAMES.has(key) && (typeof value === "string" || Array.isArray(value));
}

export function parse<T>(json: string): T {
  return forDisplay(JSON.parse(json)) as T;
}

export function address(path: string, query: Record<string, string>): string {
  return `${path}?${new URLSearchParams(query)}`;
}

async function request(path: string, options?: RequestInit): Promise<string> {
  const response = await fetch(path, options).catch(() => {
    throw new Error(LOST);
  });
  if (response.status === 401) throw new Error(LOST);
  const text = await response.text();
  if (!response.ok) throw new Error(parse<{ message: string }>(text).message);
  return text;
}

export async function get<T>(path: string): Promise<T> {
  return parse<T>(await request(path));
}

/** The answer is left as it came, since it may be a file that will be saved again. */
export async function post<T>(path: string, body: unknown = {}): Promise<T> {
  const headers = { "Content-Type": "application/json", "Flow-Session": SESSION };
  return JSON.parse(await request(path, { method: "POST", headers, body: JSON.stringify(body) }));
}
