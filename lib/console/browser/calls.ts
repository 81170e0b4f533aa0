import { useEffect, useState } from "preact/hooks";
import type { Api } from "../api.js";

export type Input<Name extends keyof Api> = Parameters<Api[Name]>[0];
export type Result<Name extends keyof Api> = Awaited<ReturnType<Api[Name]>>;

const TOKEN = "mqoa.token";
const LIVE_MS = 2000;

export const session = {
  /** Hears whether there is a token, and whether one was just refused. */
  onChange: (_hasToken: boolean, _wasRefused: boolean): void => {},
  get token(): string | null {
    return localStorage.getItem(TOKEN);
  },
  /** Takes the token, or the whole link. */
  signIn(text: string): void {
    localStorage.setItem(TOKEN, text.replace(/^.*#token=/, "").replace(/[^!-~]/g, ""));
    session.onChange(true, false);
  },
  signOut(wasRefused = false): void {
    localStorage.removeItem(TOKEN);
    session.onChange(false, wasRefused);
  },
};

export async function call<Name extends keyof Api>(name: Name, input: Input<Name>): Promise<Result<Name>> {
  const { token } = session;
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const response = await fetch(`api/${name}`, { method: "POST", headers, body: JSON.stringify(input) }).catch(() => {
    throw new Error("The service does not answer. Is mqoa serve still running?");
  });
  if (response.status === 401 && token === session.token) session.signOut(true);
  const result = await response.json();
  if (!response.ok) throw new Error(result.error);
  return result;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

interface Loaded<T> {
  readonly data?: T;
  readonly error?: string;
}

/** Calls again when the input or `version` changes, and if `live`, every few seconds while the page is in view. */
export function useCall<Name extends keyof Api>(name: Name, input: Input<Name>, { live = false, version = 0 } = {}) {
  const [loaded, setLoaded] = useState<Loaded<Result<Name>>>({});
  useEffect(() => {
    let isWanted = true;
    let timer: number | undefined;
    const load = async (isFirst: boolean) => {
      if (isFirst || !document.hidden) {
        await call(name, input).then(
          (data) => isWanted && setLoaded({ data }),
          (error) =>
            isWanted && setLoaded((old) => ({ data: isFirst ? undefined : old.data, error: messageOf(error) })),
        );
      }
      if (live && isWanted) timer = window.setTimeout(load, LIVE_MS, false);
    };
    void load(true);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [name, JSON.stringify(input), live, version]);
  return loaded;
}
