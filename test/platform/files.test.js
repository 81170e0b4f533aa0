import { spawnSync } from "node:child_process";
import { chownSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "chai";
import { describe, it } from "mocha";
import { MQOA } from "../net/computers.js";

describe("private folders", () => {
  it("are not made by root in another account's home", function () {
    if (process.geteuid() !== 0) this.skip();
    const home = mkdtempSync(join(tmpdir(), "mqoa-home-"));
    try {
      chownSync(home, 4321, 4321);
      const options = { env: { MQOA_HOME: home }, encoding: "utf8" };
      const { stderr } = spawnSync(process.execPath, [MQOA, "create", ".\\private$\\orders"], options);
      expect(stderr).to.include("sudo -u '#4321'");
      expect(readdirSync(home)).to.eql([]);
    } finally {
      rmSync(home, { recursive: true });
    }
  });
});
