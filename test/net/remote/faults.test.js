import { once } from "node:events";
import { connect } from "node:tls";
import { expect } from "chai";
import fc from "fast-check";
import { describe, it } from "mocha";
import { shutdown } from "mqoa";
import { WebSocket } from "ws";
import { coordinated, failsWith, NOW, ORDERS, useSite } from "./support.js";

const LOST = "MQ_ERROR_REMOTE_MACHINE_NOT_AVAILABLE";
const IMPATIENT = { limits: { silenceMs: 1500 }, desk: { MQOA_REMOTE_TIMEOUT: "1500" } };

describe("remote reading through faults", () => {
  const start = useSite();

  // What is lost; whether the program gets the message; whether it stays in the queue.
  for (const [passed, [lost, isReturned, stays]] of [
    ["request", false, true],
    ["reply", false, true],
    ["confirmation", true, true],
    ["confirmation's reply", true, false],
  ].entries()) {
    it(`loses no message when the ${lost} of a plain Receive is lost`, async () => {
      const site = await start({ proxied: true });
      for (const method of ["Receive", "ReceiveAsync"]) {
        site.put("a");
        const queue = site.open();
        await site.proxy.failAfter(passed, "cut");
        const warned = isReturned && once(process, "warning");
        const outcome = await (async () => (await queue[method](NOW)).Label)().catch(({ code }) => code);
        expect(outcome).to.equal(isReturned ? "a" : LOST);
        if (warned) expect((await warned)[0].code).to.equal("MQOA_UNCONFIRMED_RECEIVE");
        expect(site.count).to.equal(Number(stays));
        if (stays) expect(await site.drain(1)).to.eql(["a"]);
        failsWith("MQ_ERROR_STALE_HANDLE", () => queue.Receive(NOW));
        queue.Close();
      }
    });
  }

  it("returns the claims of a half-open connection, and aborts the transaction here too", async () => {
    const site = await start({ ...IMPATIENT, proxied: true, transactional: true });
    site.put("a", "b");
    site.desk.create("private$\\done", { transactional: true });
    const [queue, Transaction] = [site.open(), coordinated()];
    queue.Receive({ ...NOW, Transaction });
    queue.Receive({ ...NOW, Transaction });
    site.desk.send("private$\\done", {}, Transaction);
    await site.proxy.failAfter(0, "silence");
    failsWith(LOST, () => Transaction.Commit());
    expect(site.desk.count("private$\\done")).to.equal(0);
    await site.billing.logged(/was silent/);
    expect(await site.drain(2)).to.eql(["a", "b"]);
  });

  it("says so when only the other computer's commit is lost", async () => {
    const site = await start({ proxied: true, transactional: true });
    site.put("a");
    const Transaction = coordinated();
    site.open().Receive({ ...NOW, Transaction });
    await site.proxy.failAfter(2, "cut");
    failsWith(LOST, () => Transaction.Commit())
      .and.has.property("message")
      .that.matches(/may be delivered again/);
    expect(await site.drain(1)).to.eql(["a"]);
  });

  it("keeps the claims of a program that is busy for longer than the time-out", async () => {
    const site = await start({ ...IMPATIENT, transactional: true });
    site.put("a");
    const Transaction = coordinated();
    site.open().Receive({ ...NOW, Transaction });
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2500);
    Transaction.Commit();
    expect(site.count).to.equal(0);
  });

  it("returns the claims when the service is killed or the program lets go, and connects again", async () => {
    const site = await start({ transactional: true });
    site.put("a");
    site.open().Receive({ ...NOW, Transaction: coordinated() });
    await site.service.kill();
    await site.serve();
    expect(site.open().Receive({ ReceiveTimeout: 30_000, Transaction: coordinated() }).AbortCount).to.equal(1);
    shutdown();
    expect(await site.drain(1)).to.eql(["a"]);
  });
});

describe("the limits of remote reading", () => {
  const start = useSite();

  async function rawClient({ ticket, port, network }) {
    const headers = { authorization: `Bearer ${ticket.user}:${ticket.secret}` };
    const peer = new WebSocket(`wss://127.0.0.1:${port}/remote/1`, { headers, rejectUnauthorized: false });
    network.atClose(() => peer.terminate());
    await once(peer, "open");
    peer.on("error", () => {});
    peer.send(JSON.stringify([0, { method: "open", handle: 1, name: ORDERS, calledAs: "", access: 1, shareMode: 0 }]));
    await once(peer, "message");
    return peer;
  }
  const PEEK = {
    method: "read",
    handle: 1,
    read: 1,
    position: "after",
    key: 0,
    action: "peek",
    wantBody: true,
    timeoutMs: null,
    transaction: null,
  };

  it("bounds open queues and claimed bytes, and frees them again", async () => {
    const site = await start({ transactional: true, limits: { handles: 1, claimedBytes: 10 } });
    site.put("a", "b");
    const [queue, Transaction] = [site.open(), coordinated()];
    failsWith("MQ_ERROR_INSUFFICIENT_RESOURCES", () => site.open());
    queue.Receive({ ...NOW, Transaction });
    failsWith("MQ_ERROR_INSUFFICIENT_RESOURCES", () => queue.Receive({ ...NOW, Transaction }));
    Transaction.Commit();
    queue.Close();
    expect(site.open().Receive(NOW).Label).to.equal("b");
  });

  it("lets a client that takes its replies ask for more than can be buffered", async () => {
    const site = await start({ limits: { unsentBytes: 8_000_000 } });
    site.send({ Body: Buffer.alloc(2_000_000) });
    const queue = site.open();
    const messages = await Promise.all(Array.from({ length: 30 }, () => queue.PeekAsync(NOW)));
    expect(messages.map(({ BodyLength }) => BodyLength)).to.eql(Array(30).fill(2_000_000));
  });

  const peekOften = (peer) => {
    for (let read = 1; read <= 30; read++) peer.send(JSON.stringify([read, { ...PEEK, read }]));
  };

  it("cuts off a client that takes no replies", async () => {
    const site = await start({ limits: { drainMs: 200 } });
    site.send({ Body: Buffer.alloc(4_000_000) });
    const peer = await rawClient(site);
    peer.pause();
    peekOften(peer);
    await site.billing.logged(/did not take its replies/);
  });

  it("answers many waiting peeks of a large message no faster than their client takes them", async () => {
    const site = await start({ limits: { unsentBytes: 12_000_000 } });
    const queue = site.open();
    const peeks = Array.from({ length: 30 }, async () => (await queue.PeekAsync()).BodyLength);
    queue.Reset();
    site.send({ Body: Buffer.alloc(4_000_000) });
    expect(await Promise.all(peeks)).to.eql(Array(30).fill(4_000_000));
  });

  it("holds receives that are already waiting to the limit on claimed bytes", async () => {
    const site = await start({ transactional: true, limits: { claimedBytes: 10 } });
    const [queue, Transaction] = [site.open(), coordinated()];
    const outcomes = Promise.allSettled([1, 2].map(() => queue.ReceiveAsync({ ReceiveTimeout: 5000, Transaction })));
    queue.Reset();
    site.put("a");
    const told = (await outcomes).map(({ value, reason }) => value?.Label ?? reason?.code);
    expect(told).to.have.members(["a", "MQ_ERROR_INSUFFICIENT_RESOURCES"]);
  });

  it("answers more calls at once than may wait to begin", async () => {
    const site = await start();
    site.send({ Body: Buffer.alloc(10_000) });
    const queue = site.open();
    const lengths = await Promise.all(Array.from({ length: 9000 }, async () => (await queue.PeekAsync()).BodyLength));
    expect(new Set(lengths)).to.eql(new Set([10_000]));
  });

  it("cuts off the slowest client when all together have more replies to take than can be buffered", async () => {
    const site = await start({ limits: { unsentBytes: 6_000_000 } });
    site.send({ Body: Buffer.alloc(4_000_000) });
    for (const peer of [await rawClient(site), await rawClient(site)]) {
      peer.pause();
      peekOften(peer);
    }
    await site.billing.logged(/replies still to take/);
    expect(site.count).to.equal(1);
  });

  it("cuts off a client that does not log in, or sends too much or no call", async () => {
    const site = await start(IMPATIENT);
    const idle = once(connect({ host: "127.0.0.1", port: site.port, rejectUnauthorized: false }).resume(), "close");
    for (const [text, reason] of [
      ["x".repeat(20_000), /Max payload/],
      ['[1,{"method":"constructor"}]', /not a call/],
    ]) {
      (await rawClient(site)).send(text);
      await site.billing.logged(reason);
    }
    await idle;
  });

  it("answers or cuts off whatever a call's fields hold, and removes nothing unconfirmed", async () => {
    const site = await start();
    site.put("a");
    const field = fc.constantFrom(...Object.keys(PEEK));
    const value = fc.oneof(
      fc.jsonValue({ maxDepth: 2 }),
      fc.maxSafeNat(),
      fc.constantFrom("receive", "next", "at", "close", "abort"),
    );
    let peer = await rawClient(site);
    for (const [name, changed] of fc.sample(fc.tuple(field, value), { seed: 8, numRuns: 120 })) {
      peer.send(JSON.stringify([1, { ...PEEK, timeoutMs: 0, [name]: changed }]));
      peer.send(JSON.stringify([2, { method: "cancel", read: 1 }]));
      const isCut = await new Promise((resolve) => {
        let replies = 0;
        peer.removeAllListeners("message").on("message", () => ++replies === 2 && resolve(false));
        peer.removeAllListeners("close").on("close", () => resolve(true));
      });
      if (isCut) peer = await rawClient(site);
    }
    expect(site.billing.log.filter(({ level }) => level >= 50)).to.eql([]);
    expect(site.open().Receive(NOW).Label).to.equal("a");
  });
});
