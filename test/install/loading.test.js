import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { expect } from "chai";
import { describe, it } from "mocha";
import { rolldown } from "rolldown";
import { useFreshHome } from "../support/home.js";

const ROOT = join(import.meta.dirname, "../..");
const HEAVY =
  /^(node:(_?https?|_http_.*|http2|tls)$|node_modules\/|(dist|lib)\/(net|wire|console|script|cli|store\/postgres)\/)/;

const SENDER = `
  const info = new mqoa.MSMQQueueInfo();
  info.PathName = ".\\\\private$\\\\q";
  info.Create();
  new mqoa.MSMQMessage().Send(info.Open(mqoa.MQ_SEND_ACCESS, mqoa.MQ_DENY_NONE));`;

describe("a program that only sends", () => {
  const home = useFreshHome({ MQOA_STORE: "local" });

  /** V8's coverage report lists every script that was run, Node's own included. */
  function loadedBy(type, program) {
    const folder = join(home.path, "coverage");
    const env = { ...process.env, NODE_V8_COVERAGE: folder };
    execFileSync(process.execPath, [`--input-type=${type}`, "-e", program], { cwd: ROOT, env });
    const scripts = readdirSync(folder).flatMap((file) => JSON.parse(readFileSync(join(folder, file))).result);
    const shorten = (url) => relative(ROOT, fileURLToPath(url)).replace(/.*node_modules/, "node_modules");
    return scripts.map(({ url }) => (url.startsWith("file:") ? shorten(url) : url));
  }

  for (const [type, load] of [
    ["module", 'import * as mqoa from "mqoa";'],
    ["commonjs", 'const mqoa = require("mqoa");'],
  ]) {
    it(`loads no web, script or database code, and no library, as ${type}`, () => {
      const loaded = loadedBy(type, load + SENDER);
      expect(loaded).to.include.members(["dist/index.js", "node:fs"]);
      expect(loaded.filter((name) => HEAVY.test(name))).to.eql([]);
    });
  }

  it("finds none of that joined into the bundle either", async () => {
    const modules = [];
    const graph = await rolldown({
      input: join(ROOT, "lib/index.ts"),
      external: /^node:/,
      plugins: [{ moduleParsed: ({ id }) => void modules.push(relative(ROOT, id)) }],
    });
    await graph.generate();
    expect(modules).to.include("lib/com/message.ts");
    expect(modules.filter((name) => HEAVY.test(name))).to.eql([]);
  });
});
