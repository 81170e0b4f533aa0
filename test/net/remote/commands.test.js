import { spawnSync } from "node:child_process";
import { expect } from "chai";
import { describe, it } from "mocha";
import { MQOA } from "../computers.js";
import { useSite } from "./support.js";

describe("the command line with another computer's queues", () => {
  const start = useSite();
  const runner =
    ({ desk }) =>
    (line, status = 0) => {
      const result = spawnSync(process.execPath, [MQOA, ...line.split(" "), "--json"], {
        env: desk.environment,
        encoding: "utf8",
      });
      expect(result.status, `${line}: ${result.stderr}`).to.equal(status);
      return result.stdout
        .split("\n")
        .filter(Boolean)
        .map((each) => JSON.parse(each));
    };
  const labels = (messages) => messages.map(({ Label }) => Label).join("");

  it("shows, peeks, searches and receives", async () => {
    const site = await start();
    const mqoa = runner(site);
    site.put(..."abcd");
    expect(mqoa("show //billing/orders")[0].MessageCount).to.equal(4);
    expect(labels(mqoa("tail //billing/orders -n 2"))).to.equal("cd");
    expect(labels(mqoa("search //billing/orders b"))).to.equal("b");
    expect(labels(mqoa("receive billing\\private$\\orders --all"))).to.equal("abcd");
    mqoa("peek //billing/orders", 2);
    mqoa("peek //billing/missing", 3);
  });

  it("moves, removes and purges", async () => {
    const site = await start({ transactional: true });
    const mqoa = runner(site);
    site.put(..."abcd");
    site.desk.create("private$\\here");
    mqoa("move //billing/orders here --label a");
    mqoa("move //billing/orders //billing/orders+later --label b");
    mqoa("remove //billing/orders --label c --yes");
    expect(labels(await site.desk.receive("private$\\here"))).to.equal("a");
    expect(site.count).to.equal(2);
    mqoa("purge //billing/orders --yes");
    expect([site.count, site.billing.count("private$\\orders;later")]).to.eql([1, 1]);
  });
});
