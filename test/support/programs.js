import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { Worker } from "node:worker_threads";
import { afterEach } from "mocha";

const HELPERS = new URL("./queues.js", import.meta.url).href;

/** `work` gets the package and the helpers of queues.js in one object, then `data`. It must use nothing else. */
function sourceOf(work, data) {
  return `(async () => {
    const tools = { ...(await import(${JSON.stringify(import.meta.resolve("mqoa"))})), ...(await import(${JSON.stringify(HELPERS)})) };
    await (${work})(tools, ${JSON.stringify(data)});
  })()`;
}

function watch(stdout, stderr, exited, kill) {
  const lines = createInterface({ input: stdout })[Symbol.asyncIterator]();
  let errors = "";
  stderr.on("data", (chunk) => {
    errors += chunk;
  });
  return {
    kill: async (signal = "SIGKILL") => {
      kill(signal);
      return await exited;
    },
    exited,
    stderr: () => errors,
    /** The next line that it prints. */
    async line() {
      const { done, value } = await lines.next();
      if (done) throw new Error(`The program ended with ${await exited}: ${errors}`);
      return value;
    },
    /** The rest of its lines. It must succeed. */
    async output() {
      const rest = [];
      for await (const line of lines) rest.push(line);
      if ((await exited) !== 0) throw new Error(`The program ended with ${await exited}: ${errors}`);
      return rest;
    },
  };
}

/** Ways to run a function in another process or a worker thread, which is ended with the test. */
export function usePrograms() {
  const running = [];
  afterEach(() => Promise.all(running.splice(0).map((program) => program.kill())));
  const keep = (program) => running[running.push(program) - 1];
  return {
    process(work, data, env = {}) {
      const child = spawn(process.execPath, ["--expose-gc", "-e", sourceOf(work, data)], {
        env: { ...process.env, ...env },
      });
      const exited = once(child, "close").then(([code, signal]) => signal ?? code);
      return keep(watch(child.stdout, child.stderr, exited, (signal) => child.kill(signal)));
    },
    thread(work, data) {
      // A worker's own console needs the worker's event loop, so a program that blocks prints first and yields.
      const worker = new Worker(sourceOf(work, data), { eval: true, stdout: true, stderr: true });
      const exited = new Promise((resolve) => worker.on("exit", resolve).on("error", (error) => resolve(error.stack)));
      return keep(watch(worker.stdout, worker.stderr, exited, () => worker.terminate()));
    },
  };
}
