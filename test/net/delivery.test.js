import { cpSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect } from "chai";
import { afterEach, describe, it } from "mocha";
import * as mq from "mqoa";
import { NAMES, Network, queueInfo, until } from "./computers.js";

const { MQ_SINGLE_MESSAGE: SINGLE, QUEUE_STATE: STATE } = mq;
const labels = (messages) => messages.map((message) => message.Label);
const numbers = (count) => Array.from({ length: count }, (_, index) => String(index));

for (const [protocol, nameOf] of Object.entries(NAMES)) {
  describe(`store and forward over the ${protocol} protocol`, () => {
    const network = new Network();
    afterEach(() => network.close());
    const ORDERS = nameOf("beta", "orders");

    async function pairWithQueue(properties) {
      const pair = await network.pair();
      pair.beta.create("private$\\orders", properties);
      return pair;
    }

    it("delivers a message with its properties", async () => {
      const { alpha, beta } = await pairWithQueue();
      const properties = {
        Label: "é <1>",
        Body: "hello",
        Priority: 5,
        AppSpecific: -7,
        Delivery: 1,
        Extension: Buffer.from("x"),
      };
      const sent = alpha.send(ORDERS, { ...properties, ResponseQueueInfo: queueInfo(nameOf("alpha", "replies")) });
      const [got] = await beta.receive("private$\\orders");
      expect(got).to.deep.include({ ...properties, Id: sent.Id, SourceMachineGuid: sent.SourceMachineGuid });
      expect(got.ResponseQueueInfo.FormatName).to.equal(nameOf("alpha", "replies"));
      await until(() => alpha.count(ORDERS) === 0);
    });

    it("delivers the largest messages", async () => {
      const { alpha, beta } = await pairWithQueue();
      const bodies = [1, 2, 3, 4].map((fill) => Buffer.alloc(4 * 1024 * 1024 - 4096, fill));
      for (const Body of bodies) alpha.send(ORDERS, { Body });
      const received = await beta.receive("private$\\orders", 4);
      expect(received.map(({ Body }, index) => Body.equals(bodies[index]))).to.deep.equal([true, true, true, true]);
    });

    for (const [kind, Delivery, transaction] of [
      ["express", 0, 0],
      ["recoverable", 1, 0],
      ["transactional", 1, SINGLE],
    ]) {
      it(`keeps ${kind} messages in order`, async () => {
        const { alpha, beta } = await pairWithQueue({ transactional: transaction === SINGLE });
        const queue = alpha.open(ORDERS, mq.MQ_SEND_ACCESS);
        const send = (Label) => Object.assign(new mq.MSMQMessage(), { Label, Delivery }).SendAsync(queue, transaction);
        await alpha.run(() => Promise.all(numbers(700).map(send)));
        await until(() => alpha.count(ORDERS) === 0);
        expect(beta.count("private$\\orders")).to.equal(700);
        expect(labels(await beta.receive("private$\\orders", 700))).to.deep.equal(numbers(700));
      });
    }

    it("holds messages while the peer is down, and then sends the most urgent first", async () => {
      const [alpha, beta] = [network.computer("alpha"), network.computer("beta")];
      beta.create("private$\\orders");
      await (await beta.serve()).stop();
      await alpha.serve({ peers: [beta.asPeer()] });
      for (const Priority of [1, 6, 3]) alpha.send(ORDERS, { Label: String(Priority), Priority });
      const outgoing = alpha.manage(ORDERS);
      await until(() => outgoing.State === STATE.MQ_QUEUE_STATE_WAITING);
      await alpha.logged(/could not deliver.*ECONNREFUSED/);

      await beta.serve({ tcpPort: beta.ports.tcp, httpPort: beta.ports.http });
      const received = await beta.receive("private$\\orders", 1);
      expect(labels(received)).to.deep.equal(["6"]);
      await until(() => outgoing.State === STATE.MQ_QUEUE_STATE_CONNECTED && outgoing.MessageCount === 0);
      expect(outgoing.NextHops[0]).to.match(/^(tcp|http):\/\/127\.0\.0\.1:\d+$/);
    });

    it("sends nothing between Pause and Resume (MGMT-5)", async () => {
      const { alpha, beta } = await pairWithQueue();
      beta.create("private$\\other");
      const outgoing = alpha.manage(ORDERS);
      alpha.send(ORDERS);
      await beta.receive("private$\\orders");
      outgoing.Pause();
      alpha.send(ORDERS, { Label: "held" });
      alpha.send(nameOf("beta", "other"));
      await beta.receive("private$\\other");
      expect([outgoing.State, beta.count("private$\\orders")]).to.deep.equal([STATE.MQ_QUEUE_STATE_ONHOLD, 0]);
      outgoing.Resume();
      expect(labels(await beta.receive("private$\\orders"))).to.deep.equal(["held"]);
    });

    it("lets nothing overtake a message that is being received from the outgoing queue", async () => {
      const { alpha, beta } = await pairWithQueue();
      const outgoing = alpha.manage(ORDERS);
      outgoing.Pause();
      for (const Label of ["taken", "behind"]) alpha.send(ORDERS, { Label });
      const { store, routes } = alpha.manager;
      const { id } = routes.outgoingFor({ form: "format", text: ORDERS });
      const { key } = store.take(id, "after", 0, "claim", null);
      outgoing.Resume();
      await until(() => outgoing.State === STATE.MQ_QUEUE_STATE_CONNECTED);
      await setTimeout(50);
      expect(beta.count("private$\\orders")).to.equal(0);
      store.commit({
        operations: [{ kind: "remove", queue: id, key, claimed: true }],
        guards: [],
        limits: [],
        durable: false,
      });
      await until(() => beta.count("private$\\orders") === 1, 5000);
    });

    it("takes nothing while disconnected, and loses nothing (MGMT-9)", async () => {
      const { alpha, beta } = await pairWithQueue();
      beta.run(() => new mq.MSMQApplication().Disconnect());
      alpha.send(ORDERS, { Label: "later" });
      await beta.logged(/disconnected from the network/);
      expect([alpha.count(ORDERS), beta.count("private$\\orders")]).to.deep.equal([1, 0]);
      beta.run(() => new mq.MSMQApplication().Connect());
      expect(labels(await beta.receive("private$\\orders"))).to.deep.equal(["later"]);
    });

    it("goes at the pace of a receiver that is at its quota (QUOTA-4)", async () => {
      const [alpha, beta] = [network.computer("alpha"), network.computer("beta", { MQOA_QUOTA: "32" })];
      beta.create("private$\\orders", { transactional: true });
      for (const Label of numbers(30)) alpha.send(ORDERS, { Label, Body: Buffer.alloc(8000) }, SINGLE);
      await beta.serve();
      await alpha.serve({ peers: [beta.asPeer()] });
      await beta.logged(/could not store.*MQOA_QUOTA/);
      expect(labels(await beta.receive("private$\\orders", 30))).to.deep.equal(numbers(30));
    });

    it("brings acknowledgments back to a sender that the receiver was never told of (ACK-6)", async () => {
      const { alpha, beta } = await pairWithQueue();
      alpha.create("private$\\acks");
      const asking = { Ack: 15, AdminQueueInfo: queueInfo(nameOf("alpha", "acks")), Body: "text" };
      const sent = alpha.send(ORDERS, asking);
      await beta.receive("private$\\orders");
      const acks = await alpha.receive("private$\\acks", 2);
      expect(acks.map((ack) => [ack.MsgClass, ack.CorrelationId])).to.deep.equal([
        [mq.MQMSG_CLASS_ACK_REACH_QUEUE, sent.Id],
        [mq.MQMSG_CLASS_ACK_RECEIVE, sent.Id],
      ]);

      alpha.send(nameOf("beta", "missing"), asking);
      const [nack] = await alpha.receive("private$\\acks");
      expect(nack).to.include({ MsgClass: mq.MQMSG_CLASS_NACK_BAD_DST_Q, Body: "text" });
      expect(beta.count(beta.system("REFUSED"))).to.equal(1);
    });

    it("journals a message at its source once the peer has it (JRN-2)", async () => {
      const { alpha } = await pairWithQueue();
      alpha.send(ORDERS, { Label: "kept", Journal: mq.MQMSG_JOURNAL });
      expect(labels(await alpha.receive(alpha.system("JOURNAL")))).to.deep.equal(["kept"]);
    });

    it("keeps a transactional message at its source until it is received or purged (JRN-2, JRN-4)", async () => {
      const { alpha, beta } = await pairWithQueue({ transactional: true });
      const outgoing = alpha.manage(ORDERS);
      for (const Label of ["read", "purged"]) alpha.send(ORDERS, { Label, Journal: 3 }, SINGLE);
      await until(() => outgoing.EodGetSendInfo().Item("EodNoReadCount") === 2);
      expect(alpha.count(alpha.system("JOURNAL"))).to.equal(0);

      await beta.receive("private$\\orders");
      beta.open("private$\\orders", mq.MQ_RECEIVE_ACCESS).Purge();
      expect(labels(await alpha.receive(alpha.system("JOURNAL")))).to.deep.equal(["read"]);
      const [dead] = await alpha.receive(alpha.system("DEADXACT"));
      expect(dead).to.include({ Label: "purged", MsgClass: mq.MQMSG_CLASS_NACK_Q_PURGED });
      await until(() => outgoing.EodGetSendInfo().Item("EodNoReadCount") === 0);
      expect(beta.count(beta.system("DEADXACT"))).to.equal(0);
    });

    it("dead-letters a refused transactional message at its source (TX-4)", async () => {
      const { alpha } = await pairWithQueue();
      alpha.send(ORDERS, { Journal: mq.MQMSG_DEADLETTER }, SINGLE);
      const [dead] = await alpha.receive(alpha.system("DEADXACT"));
      expect(dead.MsgClass).to.equal(mq.MQMSG_CLASS_NACK_NOT_TRANSACTIONAL_Q);
    });

    it("steps over a transactional message that expired on the way (TIME-5)", async () => {
      const { alpha, beta } = await pairWithQueue({ transactional: true });
      const outgoing = alpha.manage(ORDERS);
      alpha.send(ORDERS, { Label: "first" }, SINGLE);
      await beta.receive("private$\\orders");
      outgoing.Pause();
      alpha.send(ORDERS, { Label: "late", MaxTimeToReachQueue: 1, Journal: mq.MQMSG_DEADLETTER }, SINGLE);
      alpha.send(ORDERS, { Label: "last" }, SINGLE);
      const [dead] = await alpha.receive(alpha.system("DEADXACT"));
      expect(dead).to.include({ Label: "late", MsgClass: mq.MQMSG_CLASS_NACK_REACH_QUEUE_TIMEOUT });
      outgoing.Resume();
      expect(labels(await beta.receive("private$\\orders"))).to.deep.equal(["last"]);
    });

    /** Gives a function that stops the computer and puts the copy back. */
    function copyStore(computer) {
      const [store, copy] = [join(computer.home, "store"), join(computer.home, "copy")];
      cpSync(store, copy, { recursive: true });
      return async () => {
        await computer.stop();
        mq.shutdown();
        rmSync(store, { recursive: true });
        renameSync(copy, store);
      };
    }

    it("delivers a new message that has an old one's id, after its store is put back from a copy", async () => {
      const { alpha, beta } = await pairWithQueue();
      const putBack = copyStore(alpha);
      const old = alpha.send(ORDERS, { Label: "old" });
      await beta.receive("private$\\orders");
      const [oldId, oldSecond] = [old.Id, Math.floor(Date.now() / 1000)];
      await putBack();
      await until(() => Date.now() >= (oldSecond + 1) * 1000);

      expect(alpha.send(ORDERS, { Label: "new" }).Id).to.deep.equal(oldId);
      await alpha.serve({ peers: [beta.asPeer()] });
      await until(() => alpha.count(ORDERS) === 0);
      expect(beta.count("private$\\orders")).to.equal(1);
    });

    it("goes on from a copy of its store that holds a stream older than the peer's", async () => {
      const [alpha, beta] = [network.computer("alpha"), network.computer("beta")];
      beta.create("private$\\orders", { transactional: true });
      await beta.serve();
      const application = beta.run(() => new mq.MSMQApplication());
      beta.run(() => application.Disconnect());
      alpha.send(ORDERS, { Label: "waiting" }, SINGLE);
      const service = await alpha.serve({ peers: [beta.asPeer()] });
      await beta.logged(/disconnected from the network/);
      await service.stop();
      const putBack = copyStore(alpha);
      beta.run(() => application.Connect());
      await alpha.serve({ peers: [beta.asPeer()] });
      await until(() => alpha.count(ORDERS) === 0);
      await alpha.stop();
      alpha.send(ORDERS, { Label: "later" }, SINGLE);
      await alpha.serve({ peers: [beta.asPeer()] });
      await beta.receive("private$\\orders", 2);
      await putBack();

      alpha.send(ORDERS, { Label: "new" }, SINGLE);
      await alpha.serve({ peers: [beta.asPeer()] });
      expect(labels(await beta.receive("private$\\orders", 2))).to.deep.equal(["waiting", "new"]);
    });

    it("sends from more queues than the peer takes connections, and than it watches", async () => {
      const limits = { links: 2, watches: 2 };
      const { alpha, beta } = await network.pair({ limits }, { limits: { connections: 4 } });
      for (const name of numbers(12)) beta.create(`private$\\${name}`);
      for (const round of [1, 2]) {
        for (const name of numbers(12)) alpha.send(nameOf("beta", name));
        await until(() => numbers(12).every((name) => beta.count(`private$\\${name}`) === round), 15_000);
      }
    });

    it("sends nothing more, and shows no state, once its lease has passed to another service", async () => {
      const { alpha, beta } = await pairWithQueue();
      beta.create("private$\\other");
      alpha.send(ORDERS);
      await until(() => alpha.count(ORDERS) === 0);
      const { store } = alpha.manager;
      const [{ key }] = store.rows("outgoing.lease");
      const change = (...operations) => store.commit({ operations, guards: [], limits: [], durable: false });
      change(
        { kind: "set", table: "outgoing.lease", key, value: '"another"', owned: true },
        { kind: "delete", table: "outgoing.status", key },
      );
      alpha.send(ORDERS, { Label: "held" });
      alpha.send(nameOf("beta", "other"));
      await beta.receive("private$\\other");
      expect([beta.count("private$\\orders"), store.row("outgoing.status", key)]).to.deep.equal([1, null]);
      change({ kind: "delete", table: "outgoing.lease", key });
      expect(labels(await beta.receive("private$\\orders", 2))).to.deep.equal(["", "held"]);
    });

    it("loses no new transactional message after its store is put back from a copy", async () => {
      const { alpha, beta } = await pairWithQueue({ transactional: true });
      alpha.send(ORDERS, {}, SINGLE);
      await until(() => alpha.count(ORDERS) === 0);
      const putBack = copyStore(alpha);
      // Past the keys that the copy has reserved, so that it will use some that are below the peer's last.
      alpha.create("private$\\local");
      const [local, filler] = [alpha.open("private$\\local", mq.MQ_SEND_ACCESS), new mq.MSMQMessage()];
      for (let count = 0; count < 140_000; count++) filler.Send(local);
      alpha.send(ORDERS, {}, SINGLE);
      await beta.receive("private$\\orders", 2);
      await putBack();

      alpha.send(ORDERS, { Label: "new" }, SINGLE);
      await alpha.serve({ peers: [beta.asPeer()] });
      await until(() => alpha.count(ORDERS) === 0);
      expect(beta.count("private$\\orders")).to.equal(1);
    });

    it("shows a stream's progress at both ends (MGMT-6, MGMT-7)", async () => {
      const { alpha, beta } = await pairWithQueue({ transactional: true });
      const outgoing = alpha.manage(ORDERS);
      alpha.send(ORDERS, {}, SINGLE);
      await until(() => outgoing.EodGetSendInfo().Item("EodLastAckCount") > 0);
      const lastAck = outgoing.EodGetSendInfo().Item("EodLastAck");
      const [incoming] = beta.manage(NAMES.binary(".", "orders")).EodGetReceiveInfo();
      expect([incoming.Item("SeqID"), incoming.Item("SeqNo")]).to.deep.equal([lastAck.Item("SeqID"), 1]);
    });
  });
}
