import { useEffect, useState } from "preact/hooks";
import { call, messageOf, type Result } from "./calls.js";
import type { Route } from "./route.js";

export type Listed = Result<"messages">["messages"][number];

export interface Page {
  /** In queue order. */
  readonly messages: readonly Listed[];
  /** Where the walk would carry on; null at its end. */
  readonly next: string | null;
  readonly isLoading: boolean;
  readonly error?: string;
}

const ENOUGH_MATCHES = 50;

/** The service searches a little at a time, so this asks until it has a page of matches, and shows them as they come. */
export function useMessagePage(queue: string, route: Route, version: number): Page {
  const [page, setPage] = useState<Page>({ messages: [], next: null, isLoading: true });
  const { search = "" } = route;
  const backwards = Boolean(route.backwards);
  useEffect(() => {
    let isWanted = true;
    const walk = async () => {
      const found: Listed[] = [];
      for (let { from } = route; ; ) {
        const { messages, next } = await call("messages", { queue, from, backwards, search });
        if (!isWanted) return;
        found.push(...messages);
        const isLoading = search !== "" && next !== null && found.length < ENOUGH_MATCHES;
        setPage({ messages: backwards ? found.toReversed() : [...found], next, isLoading });
        if (!isLoading) return;
        from = next;
      }
    };
    walk().catch(
      (error) => isWanted && setPage({ messages: [], next: null, isLoading: false, error: messageOf(error) }),
    );
    return () => {
      isWanted = false;
    };
  }, [queue, route.from, backwards, search, version]);
  return page;
}
