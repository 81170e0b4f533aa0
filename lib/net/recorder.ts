import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Logger } from "pino";

/** Takes the bytes of one connection. */
export type Recording = (direction: "sent" | "received", bytes: Buffer | string) => void;
export type Recorder = (protocol: string, address: string) => Recording;

/** Writes a file for each connection and direction. It writes at once, so that a crash loses none of the evidence. */
export function recorderInto(folder: string, log: Logger): Recorder {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  let connections = 0;
  return (protocol, address) => {
    const name = [new Date().toISOString(), ++connections, protocol, address].join("_").replace(/[^\w.-]/g, "-");
    let failed = false;
    return (direction, bytes) => {
      try {
        if (!failed) appendFileSync(join(folder, `${name}.${direction}`), bytes, { mode: 0o600 });
      } catch (error) {
        failed = true;
        log.error({ err: error }, "stopped recording a connection");
      }
    };
  };
}
