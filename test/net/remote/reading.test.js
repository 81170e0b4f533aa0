import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { expect } from "chai";
import { describe, it } from "mocha";
import * as mq from "mqoa";
import { clusterOrSkip } from "../../support/postgres.js";
import { queueInfo, until } from "../computers.js";
import { coordinated, failsWith, NOW, ORDERS, useSite } from "./support.js";

const rejection = (promise) =>
  promise.then(
    () => expect.fail("it did not fail"),
    (error) => error,
  );

describe("reading another computer's queue", () => {
  const start = useSite();

  it("peeks and receives, with every property and a large or private body", async () => {
    const site = await start();
    const Body = randomBytes(4_000_000);
    const sent = site.send({ Label: "größe", Body, AppSpecific: -7, Priority: 5 });
    site.send({ Body: "secret", PrivLevel: mq.MQMSG_PRIV_LEVEL_BODY_ENHANCED });
    const queue = site.open();
    expect(queue.Peek(NOW).Label).to.equal("größe");
    const message = queue.Receive(NOW);
    expect(message).to.include({ Label: "größe", AppSpecific: -7, Priority: 5 });
    expect(message.Body.equals(Body) && message.Id.equals(sent.Id)).to.equal(true);
    expect((await queue.ReceiveAsync(NOW)).Body).to.equal("secret");
    expect(queue.Receive({ ReceiveTimeout: 20 })).to.equal(null);
    expect(site.count).to.equal(0);
  });

  it("has cursors, lookup ids, subqueues and Purge", async () => {
    const site = await start();
    site.put("a", "b", "c", "d", "e");
    const queue = site.open();
    failsWith("MQ_ERROR_ILLEGAL_CURSOR_ACTION", () => queue.PeekNext(NOW));
    expect(
      [queue.PeekCurrent(NOW), queue.PeekNext(NOW), queue.ReceiveCurrent(NOW), queue.PeekCurrent(NOW)].map(
        (m) => m.Label,
      ),
    ).to.eql(["a", "b", "b", "c"]);
    queue.Reset();
    expect(queue.PeekCurrent(NOW).Label).to.equal("a");
    const last = queue.PeekLastByLookupId();
    expect(queue.ReceivePreviousByLookupId(last.LookupId).Label).to.equal("d");
    expect(queue.MoveByLookupId(last.LookupId, "poison")).to.equal(true);
    queue.Purge();
    expect(queue.Peek(NOW)).to.equal(null);
    expect(site.open(mq.MQ_RECEIVE_ACCESS, `${ORDERS};poison`).Receive(NOW).Label).to.equal("e");
  });

  it("journals what is received (JRN-1)", async () => {
    const site = await start();
    site.billing.run(() => Object.assign(site.info, { Journal: 1 }).Update());
    site.put("a");
    site.open().Receive(NOW);
    expect(site.open(mq.MQ_RECEIVE_ACCESS, `${ORDERS};JOURNAL`).Receive(NOW).Label).to.equal("a");
  });

  it("waits for a message, and ends a wait on a signal or Close without taking one", async () => {
    const site = await start();
    const [queue, closed] = [site.open(), site.open()];
    const stop = new AbortController();
    const waits = [queue.ReceiveAsync({ Signal: stop.signal }), closed.ReceiveAsync()].map(rejection);
    const waiting = queue.ReceiveAsync();
    await queue.PeekAsync(NOW);
    stop.abort(new Error("enough"));
    closed.Close();
    const [aborted, cancelled] = await Promise.all(waits);
    expect([aborted.message, cancelled.code]).to.eql(["enough", "MQ_ERROR_OPERATION_CANCELLED"]);
    site.put("a", "b");
    expect((await waiting).Label).to.equal("a");
    expect(await site.drain(1)).to.eql(["b"]);
  });

  it("has a waiting peek keep its cursor's place, and end on its time-out or on Close", async () => {
    const site = await start();
    site.put("a");
    const queue = site.open();
    queue.PeekCurrent(NOW);
    expect(queue.PeekNext({ ReceiveTimeout: 50 })).to.equal(null);
    site.put("b", "c");
    expect(queue.PeekCurrent(NOW).Label).to.equal("b");
    queue.Purge();
    const ended = queue.PeekAsync().catch(({ code }) => code);
    queue.Close();
    expect(await ended).to.equal("MQ_ERROR_OPERATION_CANCELLED");
  });

  it("fires Arrived", async () => {
    const site = await start();
    const event = new mq.MSMQEvent();
    site.open().EnableNotification(event);
    site.put("a");
    const [queue] = await once(event, "Arrived");
    expect(queue.Receive(NOW).Label).to.equal("a");
  });

  it("lets SIGINT end a blocking wait in a program that listens for it, and the program exit", async () => {
    const site = await start();
    // Node leaves SIGINT unhandled for a moment as such a wait begins, so the program says when it has begun.
    const program = `
      import { writeSync } from "node:fs";
      import { MSMQQueueInfo } from "mqoa";
      const { wait } = Atomics;
      Atomics.wait = (...args) => (args.length === 3 && writeSync(1, "waiting\\n"), wait(...args));
      process.on("SIGINT", () => {});
      const queue = Object.assign(new MSMQQueueInfo(), { FormatName: ${JSON.stringify(ORDERS)} }).Open(1, 0);
      try { for (;;) console.log(queue.Receive().Label); } catch (error) { console.log(error.code); }`;
    const child = spawn(process.execPath, ["--input-type=module", "-e", program], { env: site.desk.environment });
    site.network.atClose(() => child.kill("SIGKILL"));
    let output = "";
    child.stdout.on("data", (text) => (output += text));
    await until(() => output === "waiting\n");
    site.put("a");
    await until(() => output === "waiting\na\nwaiting\n");
    child.kill("SIGINT");
    expect(await once(child, "close")).to.eql([0, null]);
    expect(output).to.match(/waiting\nMQ_ERROR_OPERATION_CANCELLED\n$/);
  });

  it("applies share modes across computers (OPEN-5)", async () => {
    const site = await start();
    const exclusive = site.desk.run(() => queueInfo(ORDERS).Open(mq.MQ_RECEIVE_ACCESS, mq.MQ_DENY_RECEIVE_SHARE));
    failsWith("MQ_ERROR_SHARING_VIOLATION", () => site.billing.open("private$\\orders", mq.MQ_RECEIVE_ACCESS));
    exclusive.Close();
    site.billing.open("private$\\orders", mq.MQ_RECEIVE_ACCESS).Close();
  });

  it("knows the computer by its name, an alias, its GUID, and the directory's endpoint", async () => {
    const site = await start();
    site.put("a");
    const invoices = site.billing.create("invoices", { Label: "public" });
    site.billing.run(() =>
      mq.setQueueSecurity(invoices.FormatName, { entries: [{ type: "allow", sid: "WD", rights: 0xf003f }] }),
    );
    site.billing.send(invoices.FormatName, { Label: "a" });
    site.logIn({ address: undefined, aliases: ["OldBox", "192.0.2.7"] });
    const { directory, computer } = site.billing.manager;
    site.desk.manager.directory.saveComputer(directory.computer(computer.guid));
    site.desk.manager.directory.addQueue(directory.queueNamed(computer.guid, "invoices"));
    const aliased = ["DIRECT=OS:oldbox\\private$\\orders", "DIRECT=TCP:192.0.2.7\\private$\\orders"];
    for (const name of [ORDERS, ...aliased, site.info.FormatName, invoices.FormatName]) {
      expect(site.open(mq.MQ_PEEK_ACCESS, name).Peek(NOW).Label, name).to.equal("a");
    }
  });

  it("reads from a computer whose store is in PostgreSQL", async function () {
    const cluster = await clusterOrSkip(this);
    const site = await start({ transactional: true, billing: { MQOA_STORE: cluster.fresh() } });
    site.network.atClose(cluster.remove);
    site.put(..."abc");
    const [queue, Transaction] = [site.open(), coordinated()];
    expect(queue.Receive({ ...NOW, Transaction }).Label).to.equal("a");
    Transaction.Abort();
    const messages = await Promise.all([1, 2, 3].map(() => queue.ReceiveAsync()));
    expect(messages.map(({ Label }) => Label)).to.have.members([..."abc"]);
    expect(site.count).to.equal(0);
  });

  describe("in a transaction (TX-9)", () => {
    it("refuses an internal one, and a queue that is not transactional", async () => {
      const site = await start();
      site.put("a");
      const internal = new mq.MSMQTransactionDispenser().BeginTransaction();
      failsWith("MQ_ERROR_TRANSACTION_USAGE", () => site.open().Receive({ ...NOW, Transaction: internal }))
        .and.has.property("message")
        .that.matches(/Coordinated/);
      failsWith("MQ_ERROR_TRANSACTION_USAGE", () => site.open().Receive({ ...NOW, Transaction: coordinated() }));
      expect(site.count).to.equal(1);
    });

    it("locks until the end, and commits or aborts with the sends on this computer", async () => {
      const site = await start({ transactional: true });
      site.put("a", "b");
      site.desk.create("private$\\done", { transactional: true });
      const queue = site.open();
      for (const end of ["Abort", "Commit"]) {
        const Transaction = coordinated();
        expect(queue.Receive({ ...NOW, Transaction })).to.include({ Label: "a", AbortCount: end === "Abort" ? 0 : 1 });
        site.desk.send("private$\\done", {}, Transaction);
        expect(queue.Peek(NOW).Label).to.equal("b");
        Transaction[end]();
      }
      expect([site.count, site.desk.count("private$\\done")]).to.eql([1, 1]);
    });

    it("serves consume, which moves a poison message aside", async () => {
      const site = await start({ transactional: true });
      site.put("bad", "good");
      const queue = site.open();
      const seen = [];
      const handler = ({ Label }) => {
        seen.push(Label);
        if (Label === "bad") throw new Error("no");
        queue.Close();
      };
      await mq.consume(queue, handler, { maxAttempts: 2, backOffMs: 0, onError() {} });
      expect(seen).to.eql(["bad", "bad", "good"]);
      expect([site.count, site.billing.count("private$\\orders;poison")]).to.eql([1, 1]);
    });
  });

  it("manages the computer: counts for any user, and commands for an administrator", async () => {
    const site = await start();
    site.put("a", "b");
    site.logIn({ aliases: ["oldbox"] });
    site.desk.run(() => {
      const management = new mq.MSMQManagement();
      management.Init("oldbox", "oldbox\\private$\\orders");
      expect(management).to.include({ MessageCount: 2, Machine: "oldbox", IsLocal: true });
      failsWith("MQ_ERROR_QUEUE_NOT_ACTIVE", () => management.Init("billing", null, `${ORDERS}2`));
      const application = Object.assign(new mq.MSMQApplication(), { Machine: "BILLING" });
      expect(application.PrivateQueues).to.eql(["billing\\private$\\orders"]);
      expect(application.ActiveQueues).to.eql([site.info.FormatName]);
      expect(application.BytesInAllQueues).to.be.above(0);
      failsWith("MQ_ERROR_ACCESS_DENIED", () => application.Disconnect());

      site.logIn({ name: "operator", administrator: true });
      application.Disconnect();
      expect(application.IsConnected).to.equal(false);
      site.billing.send("DIRECT=TCP:127.0.0.9\\private$\\far");
      management.Init("billing", null, "DIRECT=TCP:127.0.0.9\\private$\\far");
      management.Pause();
      expect(management.State).to.equal(mq.MQ_QUEUE_STATE_ONHOLD);
    });
  });
});
