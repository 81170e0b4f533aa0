import { expect } from "chai";
import { describe, it } from "mocha";
import { useSite } from "../net/remote/support.js";
import { json } from "./support.js";

describe("mqoa list, for another computer", () => {
  const start = useSite();

  it("lists its private queues that match", async () => {
    const site = await start();
    site.put("a", "b");
    const env = site.desk.environment;
    expect(json("list //billing/ord*", { env })[0]).to.include({ Name: "//billing/orders", MessageCount: 2 });
    expect(json("list //billing/other", { env })).to.deep.equal([]);
  });
});
