// A process with settings of its own, which runs functions for a test. In them, `host` is what `makeHost` gives.
import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Starts a host with an empty home. A failure comes back from `run` as an Error with the same code and message. */
export function startHost(site, settings) {
  const home = mkdtempSync(join(tmpdir(), "mqoa-host-"));
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("MQOA_"));
  const env = { ...Object.fromEntries(inherited), MQOA_HOME: home, ...settings };
  const child = fork(import.meta.filename, ["--host"], { env, execArgv: [], serialization: "advanced" });
  const exited = once(child, "exit");
  async function kill() {
    child.kill("SIGKILL");
    await exited;
  }
  site.defer(() => rmSync(home, { recursive: true, force: true }));
  site.defer(kill);
  return {
    home,
    env,
    pid: child.pid,
    kill,
    async run(work, ...args) {
      child.send({ source: String(work), args });
      const [{ result, failure }] = await once(child, "message");
      if (failure) throw Object.assign(new Error(failure.message), failure);
      return result;
    },
  };
}

function makeHost(mqoa) {
  const host = {
    ...mqoa,
    /** For a path name or a format name. */
    info: (name, properties) =>
      Object.assign(new mqoa.MSMQQueueInfo(), { [name.includes("=") ? "FormatName" : "PathName"]: name }, properties),
    reader: (name, share = mqoa.MQ_DENY_NONE) => host.info(name).Open(mqoa.MQ_RECEIVE_ACCESS, share),
    send(name, Body, properties, transaction) {
      const queue = host.info(name).Open(mqoa.MQ_SEND_ACCESS, mqoa.MQ_DENY_NONE);
      const Delivery = mqoa.MQMSG_DELIVERY_RECOVERABLE;
      Object.assign(new mqoa.MSMQMessage(), { Body, Delivery }, properties).Send(queue, transaction);
      queue.Close();
    },
    receive(name, ReceiveTimeout = 20_000) {
      const queue = host.reader(name);
      try {
        return queue.Receive({ ReceiveTimeout });
      } finally {
        queue.Close();
      }
    },
  };
  return host;
}

if (process.argv[2] === "--host") {
  const host = import("mqoa").then(makeHost);
  process.on("message", async ({ source, args }) => {
    try {
      process.send({ result: await new Function(`return ${source}`)()(await host, ...args) });
    } catch ({ code, message }) {
      process.send({ failure: { code, message } });
    }
  });
}

export const create = (host, name, properties, transactional = false) => {
  const info = host.info(name, properties);
  info.Create(transactional);
  return info.FormatName;
};
export const send = (host, ...args) => host.send(...args);
export const receive = (host, ...args) => host.receive(...args)?.Body ?? null;

/** The error that a run fails with, or null. */
export const failureOf = (running) =>
  running.then(
    () => null,
    (error) => error,
  );
