import { join } from "node:path";
import { expect } from "chai";
import { describe, it } from "mocha";
import { eventually } from "../contract/support.js";
import { create, failureOf, receive, send, startHost } from "./host.js";
import { usePostgres } from "./site.js";

const ORDERS = ".\\private$\\orders";

describe("hosts that share a store in PostgreSQL", () => {
  const site = usePostgres();
  const start = (url = site.url, settings = {}) => startHost(site, { MQOA_STORE: url, ...settings });

  it("are one computer, and wake each other's receives and events", async () => {
    const [a, b] = [start(site.url, { MQOA_COMPUTER_NAME: "shared" }), start()];
    await a.run(create, ORDERS);
    const machineId = (host) => new host.MSMQApplication().MachineIdOfMachineName("shared");
    expect(await b.run(machineId)).to.equal(await a.run(machineId));
    for (const wait of [
      (host, name) => host.receive(name).Body,
      async (host, name) => (await host.reader(name).ReceiveAsync()).Body,
      (host, name) =>
        new Promise((resolve) => {
          const event = new host.MSMQEvent().on("Arrived", (queue) => resolve(queue.Receive().Body));
          host.reader(name).EnableNotification(event);
        }),
    ]) {
      const waiting = b.run(wait, ORDERS);
      await eventually(
        async () => (await site.cluster.query(`select from ${site.schema}.queues where watched`)).length,
      );
      await a.run(send, ORDERS, "hello");
      expect(await waiting).to.equal("hello");
    }
  });

  it("spend one round trip on a Send, two on a Receive, and only a heartbeat on waiting", async () => {
    const host = start(site.proxied);
    await host.run(create, ORDERS);
    await host.run((host, name) => {
      host.outbox = host.info(name).Open(host.MQ_SEND_ACCESS, host.MQ_DENY_NONE);
      host.inbox = host.reader(name);
      host.inbox.Receive({ ReceiveTimeout: 1200 });
    }, ORDERS);
    for (const [most, work] of [
      [
        202,
        (host) => {
          for (let i = 0; i < 200; i++) new host.MSMQMessage().Send(host.outbox);
        },
      ],
      [
        400,
        (host) => {
          for (let i = 0; i < 200; i++) host.inbox.Receive();
        },
      ],
      // Four looks at the queue, and a request to be told of changes.
      [5, (host) => host.inbox.Receive({ ReceiveTimeout: 3000 })],
    ]) {
      const began = performance.now();
      await site.proxy.command("count");
      await host.run(work);
      expect(await site.proxy.command("count")).to.be.at.most(most + Math.ceil((performance.now() - began) / 1000));
    }
  });

  const holdOne = (host, name) => {
    host.inbox = host.reader(name, host.MQ_DENY_RECEIVE_SHARE);
    host.transaction = new host.MSMQTransactionDispenser().BeginTransaction();
    return host.inbox.Receive(host.transaction).Body;
  };

  it("get a killed host's message and its exclusive queue", async () => {
    const [a, b] = [start(), start()];
    await a.run(create, ORDERS, {}, true);
    await a.run((host, name) => host.send(name, "one", {}, host.MQ_SINGLE_MESSAGE), ORDERS);
    await a.run(holdOne, ORDERS);
    expect((await failureOf(b.run(receive, ORDERS, 0))).code).to.equal("MQ_ERROR_SHARING_VIOLATION");
    await a.kill();
    expect(await b.run(receive, ORDERS)).to.equal("one");
  });

  it("fence a host that was cut off: its transaction fails, and its exclusive handle waits its turn", async () => {
    const [a, b] = [start(site.proxied), start()];
    await b.run(create, ORDERS, {}, true);
    for (const body of ["one", "two"]) {
      await b.run((host, name, body) => host.send(name, body, {}, host.MQ_SINGLE_MESSAGE), ORDERS, body);
    }
    await a.run(holdOne, ORDERS);
    await site.proxy.command("refuse");
    await eventually(async () => (await failureOf(b.run(holdOne, ORDERS))) === null);
    await site.proxy.command("heal");

    const next = (host) => host.inbox.Receive({ ReceiveTimeout: 20_000 }).Body;
    expect((await failureOf(a.run(next))).code).to.equal("MQ_ERROR_SHARING_VIOLATION");
    expect((await failureOf(a.run((host) => host.transaction.Commit()))).code).to.equal(
      "MQ_ERROR_TRANSACTION_SEQUENCE",
    );
    await b.run((host) => host.shutdown());
    expect([await a.run(next), await a.run(next)]).to.have.members(["one", "two"]);
    expect((await failureOf(b.run(receive, ORDERS, 0))).code).to.equal("MQ_ERROR_SHARING_VIOLATION");
  });

  it("keep their handles, and their event loops running, while the server crashes and comes back", async () => {
    const [a, b] = [start(), start()];
    await a.run(create, ORDERS);
    await a.run((host, name) => {
      host.inbox = host.reader(name, host.MQ_DENY_RECEIVE_SHARE);
      host.inbox.Receive({ ReceiveTimeout: 1200 });
      host.pending = host.inbox.ReceiveAsync();
    }, ORDERS);
    await eventually(async () => (await site.cluster.query(`select from ${site.schema}.queues where watched`)).length);
    await a.run(() => new Promise((resolve) => setTimeout(resolve, 200)));
    await site.cluster.stop("immediate");
    await a.run(() => new Promise((resolve) => setTimeout(resolve, 1200)));
    await site.cluster.start();
    await b.run(send, ORDERS, "after");
    expect(await a.run(async (host) => (await host.pending).Body)).to.equal("after");
    expect((await failureOf(b.run(receive, ORDERS, 0))).code).to.equal("MQ_ERROR_SHARING_VIOLATION");
  });

  it("need the same keys folder for private messages, and lose nothing without it", async () => {
    const a = start();
    const [withKeys, without] = [start(site.url, { MQOA_KEYS: join(a.home, "keys") }), start()];
    const sendPrivate = (host, name) =>
      host.send(name, "for your eyes", { PrivLevel: host.MQMSG_PRIV_LEVEL_BODY_ENHANCED });
    await a.run(create, ORDERS);
    await a.run(sendPrivate, ORDERS);
    expect((await failureOf(without.run(receive, ORDERS))).message).to.contain("MQOA_KEYS");
    expect((await failureOf(without.run(sendPrivate, ORDERS))).message).to.contain("MQOA_KEYS");

    const stored = await site.cluster.query(
      `select bytes from ${site.schema}.entries union all select convert_to(value, 'UTF8') from ${site.schema}.keyed_rows`,
    );
    const everything = Buffer.concat(stored.map(({ bytes }) => bytes));
    for (const secret of ["PRIVATE KEY", "for your eyes", Buffer.from("for your eyes", "utf16le")]) {
      expect(everything.includes(secret)).to.equal(false);
    }
    expect([await withKeys.run(receive, ORDERS), await withKeys.run(receive, ORDERS, 0)]).to.eql([
      "for your eyes",
      null,
    ]);
  });
});
