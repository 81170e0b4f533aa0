import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { Redis } from "ioredis";

export const hasRedis = spawnSync("redis-server", ["--version"]).status === 0;

/** Runs `work` with a client of a new Redis on loopback that logs every write, and syncs "always" or "no". */
export async function withRedis(folder, appendfsync, work) {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await new Promise((resolve) => probe.close(resolve));
  const settings = { bind: "127.0.0.1", port, dir: folder, save: "", appendonly: "yes", appendfsync };
  const server = spawn(
    "redis-server",
    Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]),
    { stdio: "ignore" },
  );
  const client = new Redis({
    host: "127.0.0.1",
    port,
    enableAutoPipelining: true,
    retryStrategy: () => 20,
    maxRetriesPerRequest: 500,
  });
  client.on("error", () => {});
  try {
    await client.ping();
    return await work(client);
  } finally {
    client.disconnect();
    server.kill("SIGKILL");
    await once(server, "exit");
  }
}

/** Makes `count` calls, 256 of them in flight at any time. */
export async function inFlight(count, call) {
  let left = count;
  const lane = async () => {
    while (left-- > 0) await call();
  };
  await Promise.all(Array.from({ length: 256 }, lane));
}
