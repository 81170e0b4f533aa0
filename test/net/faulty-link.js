import { connect, createServer } from "node:net";

const DELAY_MS = 150;

/** A TCP proxy on loopback that goes wrong after a chosen number of bytes. */
export class FaultyLink {
  server = createServer({ noDelay: true, allowHalfOpen: true }, (client) => this.#join(client));
  #trap = null;
  #upstreams = new Set();

  /** `targetPort` is asked for each connection. */
  constructor(targetPort) {
    this.targetPort = targetPort;
  }

  /** Resolves with a way to break the connection on which `bytes` more have gone towards the receiver. */
  after(bytes) {
    return new Promise((spring) => {
      this.#trap = { bytes, spring };
    });
  }

  close() {
    for (const socket of this.#upstreams) socket.destroy();
  }

  #join(client) {
    const server = connect({ port: this.targetPort(), host: "127.0.0.1", noDelay: true });
    this.#upstreams.add(server);
    const ways = { out: (data) => server.write(data), back: (data) => client.write(data) };
    let passesClose = true;
    const hold = (way, socket) => {
      const held = [];
      ways[way] = (data) => held.push(data);
      return () => {
        ways[way] = (data) => socket.write(data);
        socket.write(Buffer.concat(held));
      };
    };
    const faults = {
      drop() {
        client.destroy();
        server.destroy();
      },
      delay: () => setTimeout(hold("out", server), DELAY_MS),
      "lost acknowledgments": () => hold("back", client),
      "half-open"() {
        passesClose = false;
        hold("out", server);
        hold("back", client);
      },
      // What the sender gave up on arrives after it has been sent again.
      "late arrival"() {
        passesClose = false;
        const release = hold("out", server);
        client.on("close", () => setTimeout(release, DELAY_MS));
      },
    };

    client.on("data", (data) => {
      const trap = this.#trap;
      if (!trap || trap.bytes >= data.length) {
        if (trap) trap.bytes -= data.length;
        return ways.out(data);
      }
      this.#trap = null;
      ways.out(data.subarray(0, trap.bytes));
      client.pause();
      trap.spring((fault) => {
        faults[fault]?.();
        ways.out(data.subarray(trap.bytes));
        client.resume();
      });
    });
    server.on("data", (data) => ways.back(data));
    client.on("end", () => client.destroy());
    server.on("close", () => this.#upstreams.delete(server));
    for (const [socket, other] of [
      [client, server],
      [server, client],
    ]) {
      socket.on("error", () => {});
      socket.on("close", () => passesClose && other.destroy());
    }
  }
}
