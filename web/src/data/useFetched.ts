import { useEffect, useRef, useState } from "react";
import { get } from "./api";

const REST_MS = 200;

export interface Fetched<T> {
  data?: T;
  error?: string;
}

/**
 * What is at `path`, fetched again whenever `news` changes, and when the person comes back from another window.
 * One request is under way at most, however fast the news comes.
 */
export function useFetched<T>(path: string, news: unknown): Fetched<T> {
  const [fetched, setFetched] = useState<Fetched<T> & { path?: string }>({});
  const refresh = useRef(() => {});

  useEffect(() => {
    let wanted = false;
    let busy = false;
    let ended = false;
    const fetchAgain = async () => {
      wanted = true;
      if (busy) return;
      busy = true;
      while (wanted && !ended) {
        wanted = false;
        const result = await get<T>(path).then(
          (data) => ({ data }),
          (error: Error) => ({ error: error.message }),
        );
        if (!ended) setFetched({ path, ...result });
        await new Promise((resolve) => setTimeout(resolve, REST_MS));
      }
      busy = false;
    };
    refresh.current = fetchAgain;
    addEventListener("focus", fetchAgain);
    return () => {
      ended = true;
      removeEventListener("focus", fetchAgain);
    };
  }, [path]);

  useEffect(() => void refresh.current(), [path, news]);
  return fetched.path === path ? fetched : {};
}
