// Where the user is. It is all in the address, so that Back and bookmarks work.
import { useEffect, useState } from "preact/hooks";

const KEYS = ["queue", "tab", "search", "from", "backwards", "message", "filter", "sort", "page"] as const;

export type Route = { readonly [Key in (typeof KEYS)[number]]?: string };

function currentRoute(): Route {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

export function href(route: Route): string {
  return `#${new URLSearchParams(KEYS.flatMap((key) => (route[key] ? [[key, route[key]]] : [])))}`;
}

export function go(route: Route, { replace = false } = {}): void {
  if (replace) location.replace(href(route));
  else location.assign(href(route));
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const update = () => setRoute(currentRoute());
    update();
    addEventListener("hashchange", update);
    return () => removeEventListener("hashchange", update);
  }, []);
  return route;
}
