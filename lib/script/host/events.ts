import { EventEmitter } from "node:events";
import { TYPE_LIBRARY } from "../../com/type-library.js";
import { CLng } from "../runtime/convert.js";
import { VbError } from "../runtime/errors.js";
import { fromForeign } from "../runtime/foreign.js";
import type { Variant } from "../runtime/values.js";
import { notifications } from "./lazy.js";

export type Handler = (...args: never[]) => unknown;

const connections = new WeakMap<object, [event: string, listener: (...args: unknown[]) => void][]>();

/** A user's own emitter lists its events' names in `events`. */
function eventNames(source: EventEmitter): string[] {
  return "events" in source && Array.isArray(source.events)
    ? source.events
    : Object.keys(TYPE_LIBRARY.MSMQEvent.events);
}

export function connect(
  source: Variant,
  listenerFor: (event: string) => Handler | undefined,
  forScript: boolean,
): void {
  if (!(source instanceof EventEmitter))
    throw new VbError(-0x7ffdfff7, "Could not connect object: it has no events.", "WScript.ConnectObject");

  const listeners = connections.get(source) ?? [];
  connections.set(source, listeners);
  for (const event of eventNames(source)) {
    const listener = (...args: unknown[]) => {
      const handler = listenerFor(event);
      if (handler) Reflect.apply(handler, undefined, forScript ? args.map((value) => fromForeign(value)) : args);
    };
    source.on(event, listener);
    listeners.push([event, listener]);
  }
}

export function disconnect(source: Variant): void {
  if (!(source instanceof EventEmitter)) return;
  for (const [event, listener] of connections.get(source) ?? []) source.off(event, listener);
  connections.delete(source);
}

export function sleep(milliseconds: Variant): void {
  const end = performance.now() + CLng(milliseconds);
  do notifications().pumpEvents(Math.max(Math.ceil(end - performance.now()), 0));
  while (performance.now() < end);
}

export function DoEvents(): number {
  notifications().pumpEvents(0);
  return 0;
}
