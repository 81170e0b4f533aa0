/** Each outgoing queue has a connection of its own, and a peer takes only so many. So those to one port take turns. */
export class Turns {
  readonly #ports = new Map<string, { holders: number; readonly waiting: Set<() => void> }>();

  constructor(private readonly connectionsPerPort: number) {}

  /** Runs `work` once there is room. It should end soon after `isWanted` gives true. */
  async run(name: string, work: (isWanted: () => boolean) => Promise<void>): Promise<void> {
    const port = this.#ports.get(name) ?? { holders: 0, waiting: new Set() };
    this.#ports.set(name, port);
    if (port.holders < this.connectionsPerPort) port.holders++;
    else await new Promise<void>((resolve) => port.waiting.add(resolve));
    try {
      await work(() => port.waiting.size > 0);
    } finally {
      const [next] = port.waiting;
      if (next && port.waiting.delete(next)) next();
      else if (--port.holders === 0) this.#ports.delete(name);
    }
  }
}
