// The examples run in a home of their own that is removed afterwards, so that they leave your queues alone.
// Your own programs need nothing like this.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

if (!process.env.MQOA_EXAMPLE_HOME) {
  const home = mkdtempSync(join(tmpdir(), "mqoa-example-"));
  Object.assign(process.env, {
    MQOA_EXAMPLE_HOME: home,
    MQOA_HOME: home,
    MQOA_STORE: "local",
    MQOA_DIRECTORY: "local",
  });
  process.on("exit", () => rmSync(home, { recursive: true, force: true }));
}
