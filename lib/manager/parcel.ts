import type { Message } from "../model/message.js";
import { type Arrival, admit, admitMulticast, enqueueOutgoing, type Flaw } from "./admission.js";
import type { Plan } from "./plan.js";
import type { Route } from "./routes.js";

/** One copy of a sent message, ready for its route. */
export interface Parcel extends Arrival {
  readonly route: Route;
  message: Message;
  flaw: Flaw | null;
}

export function dispatch(plan: Plan, parcel: Parcel): void {
  const { route } = parcel;
  if (route.kind === "local") {
    admit(plan, route.queue, parcel);
    return;
  }
  if (route.kind === "multicast") admitMulticast(plan, route.address, parcel);
  enqueueOutgoing(plan, route.id, parcel);
}
