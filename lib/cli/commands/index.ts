import type { Command } from "commander";
import { registerMessages } from "./messages.js";
import { registerQueues } from "./queues.js";
import { registerSecurity } from "./security.js";
import { registerStore } from "./store.js";

const NOTES = `
A queue is named by a path name, a format name, or a short name that needs no quoting:
  orders  public/orders  orders+journal  orders+poison  system/deadletter  list/all  //host/orders
Exit codes: 0 done, 1 failed, 2 no message, 3 no such queue.`;

export function registerTools(program: Command): void {
  registerQueues(program);
  registerMessages(program);
  registerSecurity(program);
  registerStore(program);
  program.addHelpText("after", NOTES);
}
