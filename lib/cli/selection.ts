// The options that choose messages.
import type { Filter } from "../com/tools/filter.js";
import type { Common } from "./commands/define.js";

export interface FilterOptions extends Common, Omit<Filter, "messageClass" | "arrivedBefore"> {
  readonly class?: number;
  readonly olderThan?: number;
  readonly count?: number;
}

export function filterOf(options: FilterOptions): Filter {
  const { text, label, body, id, correlationId, appSpecific, minAborts, olderThan } = options;
  const arrivedBefore = olderThan === undefined ? undefined : Date.now() - olderThan;
  return { text, label, body, id, correlationId, appSpecific, minAborts, arrivedBefore, messageClass: options.class };
}
