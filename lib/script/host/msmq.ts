// MSMQ's classes load with the first object that a script asks for, so that other scripts start fast.
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

interface Classes {
  createInstance(progId: string): object | undefined;
  computerName(): string;
}
interface Notifications {
  pumpEvents(timeoutMs: number): boolean;
  hasArmedNotifications(): boolean;
}

let notifications: Notifications | undefined;

export function msmqClasses(): Classes {
  return require("../../com/classes.js");
}

/** Until some object's events are connected, there is nobody to fire them for. */
export function expectEvents(): void {
  notifications ??= require("../../com/notifications.js");
}

export function hasArmedNotifications(): boolean {
  return notifications?.hasArmedNotifications() ?? false;
}

/** Fires the events that are due, waiting up to `timeoutMs` for the first. Says whether there was one. */
export function pumpEvents(timeoutMs: number): boolean {
  if (notifications?.hasArmedNotifications()) return notifications.pumpEvents(timeoutMs);
  pause(timeoutMs);
  return false;
}

const neverWoken = new Int32Array(new SharedArrayBuffer(4));

export function pause(timeoutMs: number): void {
  Atomics.wait(neverWoken, 0, 0, timeoutMs);
}
