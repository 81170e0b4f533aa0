import { execFileSync } from "node:child_process";
import { runInNewContext } from "node:vm";
import { expect } from "chai";
import { afterEach, describe, it } from "mocha";
import { MSMQError } from "../../dist/model/errors.js";
import { Bridge } from "../../dist/platform/bridge.js";

const module = new URL("bridge-backend.js", import.meta.url);
const LOST = "MQ_ERROR_SERVICE_NOT_AVAILABLE";

describe("Bridge", () => {
  let bridge;
  function open(options) {
    bridge = new Bridge({ module, data: { a: 1 }, subject: "the test", lostCode: LOST, ...options });
    return bridge;
  }
  afterEach(() => bridge?.close());

  for (const form of ["call", "callAsync"]) {
    describe(form, () => {
      const call = async (...args) => bridge[form](...args);
      const failureOf = (...args) => call(...args).then(expect.fail, (error) => error);

      it("passes data, arguments and results", async () => {
        open();
        expect(await call("data")).to.eql({ a: 1 });
        expect(await call("echo", new Map([[1n, Uint8Array.of(2)]]))).to.eql(new Map([[1n, Uint8Array.of(2)]]));
      });

      it("passes an MSMQError intact, and other failures by their message", async () => {
        open();
        const error = await failureOf("failWithCode");
        expect(error).to.be.instanceOf(MSMQError);
        expect(error).to.include({ code: "MQ_ERROR_QUEUE_NOT_FOUND", number: -1072824317, message: "no such queue" });
        expect((await failureOf("failPlainly")).message).to.contain("JSON");
        expect((await failureOf("uncloneable")).message).to.contain("cloned");
        expect(await call("echo", 1)).to.equal(1);
      });

      it("says why a back end cannot start", async () => {
        open({ data: "refuse" });
        expect(await failureOf("data")).to.include({ code: "MQ_ERROR_NO_DS", message: "cannot start" });
      });

      it("fails when the thread crashes", async () => {
        open();
        expect((await failureOf("crash")).code).to.equal(LOST);
        expect((await failureOf("data")).code).to.equal(LOST);
      });

      it("waits for a slow call, but not for a thread without a heartbeat", async () => {
        open({ silenceMs: 1500 });
        expect(await call("echo", "slow", 2200)).to.equal("slow");
        expect((await failureOf("freeze")).message).to.contain("stopped answering");
      });
    });
  }

  it("starts calls of both forms in order, and answers each as it ends", async () => {
    open();
    const endless = bridge.callAsync("never").catch((error) => error.code);
    const early = [bridge.callAsync("note", "a"), bridge.callAsync("note", "b")];
    bridge.call("note", "c");
    expect(bridge.call("started")).to.eql(["a", "b", "c"]);
    bridge.close();
    expect(await Promise.all([...early, endless])).to.eql([1, 2, LOST]);
  });

  it("gives no call the reply to one that was interrupted", () => {
    open().call("data");
    const interrupted = () => bridge.call("echo", "abandoned", 200);
    expect(() => runInNewContext("interrupted()", { interrupted }, { timeout: 50 })).to.throw(/timed out/);
    expect(bridge.call("echo", "mine", 300)).to.equal("mine");
  });

  it("keeps the process alive while a call is pending, and no longer", () => {
    const program = `
      import { Bridge } from "${new URL("../../dist/platform/bridge.js", import.meta.url)}";
      new Bridge({ module: new URL("${module}") }).callAsync("echo", "answered", 200).then(console.log);`;
    const output = execFileSync(process.execPath, ["--input-type=module", "-e", program], { timeout: 30_000 });
    expect(String(output)).to.equal("answered\n");
  });
});
