import type { Part } from "../service.js";
import { hostAndPort } from "../transport/transport.js";
import type { RemoteLimits } from "./limits.js";
import { SCHEME } from "./protocol.js";
import { RemoteServer } from "./server.js";

const TICKET_INTERVAL_MS = 1000;

/** Any address may connect, since a ticket is needed. */
export function remoteReading(wantedPort: number, limits?: Partial<RemoteLimits>): Part {
  return async ({ manager, log, listeners, presence, advertised, tasks, onStop }) => {
    const remote = new RemoteServer(manager, log, limits);
    const port = await listeners.listen(remote.server, wantedPort, "--remote-port");
    presence.endpoints.push(`${SCHEME}//${hostAndPort(advertised, port)}`);
    tasks.every(TICKET_INTERVAL_MS, "check remote readers' tickets", () => remote.checkTickets());
    onStop(() => remote.close());
    return port;
  };
}
