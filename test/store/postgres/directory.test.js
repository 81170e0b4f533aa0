import { expect } from "chai";
import { describe, it } from "mocha";
import { eventually } from "../contract/support.js";
import { create, failureOf, receive, send, startHost } from "./host.js";
import { usePostgres } from "./site.js";

const ORDERS = "alpha\\orders";

describe("computers that share a directory in PostgreSQL", () => {
  const site = usePostgres();
  const start = (name, url = site.url, settings = {}) =>
    startHost(site, { MQOA_COMPUTER_NAME: name, MQOA_DIRECTORY: url, ...settings });
  const codeOf = async (running) => (await failureOf(running))?.code;

  it("create, find, change and delete each other's public queues, and the host obeys", async () => {
    const [alpha, beta] = [start("alpha"), start("beta")];
    await alpha.run(create, ".\\first");
    const formatName = await beta.run(create, ORDERS, { Label: "made by beta" });
    expect(await codeOf(alpha.run(create, ".\\ORDERS"))).to.equal("MQ_ERROR_QUEUE_EXISTS");
    const lookUp = (host, Label) => [...new host.MSMQQuery().LookupQueue({ Label })].map((info) => info.FormatName);
    expect(await alpha.run(lookUp, "made by beta")).to.eql([formatName]);

    await alpha.run((host, name) => {
      host.outbox = host.info(name).Open(host.MQ_SEND_ACCESS, host.MQ_DENY_NONE);
      host.inbox = host.reader(name);
    }, formatName);
    const sendLarge = (host) => Object.assign(new host.MSMQMessage(), { Body: Buffer.alloc(2048) }).Send(host.outbox);
    await alpha.run(sendLarge);
    await beta.run((host, name) => host.info(name, { Quota: 1 }).Update(), ORDERS);
    await eventually(async () => (await codeOf(alpha.run(sendLarge))) === "MQ_ERROR_INSUFFICIENT_RESOURCES", 5000);

    await beta.run((host, name) => host.info(name).Delete(), ORDERS);
    const look = (host) => void host.inbox.Peek({ ReceiveTimeout: 0 });
    await eventually(async () => (await codeOf(alpha.run(look))) === "MQ_ERROR_QUEUE_DELETED", 5000);
    expect(await beta.run(lookUp, "made by beta")).to.eql([]);
  });

  it("refuse a second computer of the same name", async () => {
    await start("alpha").run(create, ".\\first");
    expect(await codeOf(start("alpha").run(create, ".\\second"))).to.equal("MQ_ERROR_MACHINE_EXISTS");
  });

  it("heal a crash between the directory's change and the store's", async () => {
    const alpha = start("alpha", site.proxied);
    await alpha.run(create, ".\\first");
    await site.proxy.command("trap", { text: 'directory.pending","key', lose: "reply", next: "refuse" });
    expect((await failureOf(alpha.run(create, ORDERS))).message).to.contain("unknown whether");
    await alpha.kill();

    const again = start("alpha", site.url, { MQOA_HOME: alpha.home });
    await again.run(send, "DIRECT=OS:alpha\\orders", "healed");
    expect(await again.run(receive, ORDERS)).to.equal("healed");
  });

  it("raise MQ_ERROR_NO_DS while it is away, keep direct names working, and recover", async () => {
    const alpha = start("alpha", site.proxied);
    const direct = "DIRECT=OS:alpha\\orders";
    await alpha.run(create, ORDERS);
    await site.proxy.command("refuse");
    for (const host of [alpha, start("alpha", site.proxied, { MQOA_HOME: alpha.home })]) {
      expect(await codeOf(host.run(create, ".\\other"))).to.equal("MQ_ERROR_NO_DS");
      expect(await codeOf(host.run((host) => void new host.MSMQQuery().LookupQueue()))).to.equal("MQ_ERROR_NO_DS");
      await host.run(send, direct, "direct");
      expect(await host.run(receive, direct)).to.equal("direct");
    }
    await site.proxy.command("heal");
    await eventually(async () => (await codeOf(alpha.run(create, ".\\other"))) === undefined);
  });
});
