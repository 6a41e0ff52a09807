// The place is in the address's fragment, so that reloading and the Back button work.

import { useSyncExternalStore } from "react";

export interface Route {
  view?: string;
  change?: string;
  target?: string;
  file?: string;
}

export function href(route: Route): string {
  return `#${new URLSearchParams(Object.entries(route).filter(([, value]) => value))}`;
}

export function go(route: Route): void {
  location.hash = href(route);
}

export function useRoute(): Route {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  return Object.fromEntries(new URLSearchParams(hash.slice(1)));
}

function subscribe(listener: () => void) {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}
