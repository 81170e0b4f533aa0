import { once } from "node:events";
import { expect } from "chai";
import fc from "fast-check";
import { afterEach, describe, it } from "mocha";
import * as mq from "mqoa";
import { OUTGOING } from "../../dist/manager/routes.js";
import { parseFormatName } from "../../dist/model/format-name.js";
import { NULL_GUID } from "../../dist/model/guid.js";
import { StreamCensus } from "../../dist/net/incoming/streams.js";
import { trimHistory } from "../../dist/net/incoming/trim-history.js";
import { Peers } from "../../dist/net/peers.js";
import { encodeFrames } from "../../dist/wire/binary/index.js";
import { encodeEntity } from "../../dist/wire/srmp/index.js";
import { damaged, packets, SEEDED } from "../wire/helpers.js";
import { NAMES, Network, until } from "./computers.js";
import { BinaryPeer, connected, post, srmpServer, strangersMessage, untilClosed } from "./stand-ins.js";

describe("a service's defences", () => {
  const network = new Network();
  afterEach(() => network.close());
  const ORDERS = "private$\\orders";
  const head = (length) => `POST /msmq HTTP/1.1\r\nHost: beta\r\nSOAPAction: x\r\nContent-Length: ${length}\r\n\r\n`;
  const frameOf = (packet) => encodeFrames([{ kind: "user", packet, destinationMachine: NULL_GUID }]);

  async function serving(options) {
    const beta = network.computer("beta");
    beta.create(ORDERS);
    await beta.serve(options);
    return beta;
  }

  async function answerTo(port, ...pieces) {
    const socket = await connected(port);
    for (const piece of pieces) socket.write(piece);
    return String(await untilClosed(socket));
  }

  it("listens on loopback unless told otherwise", async () => {
    expect((await (await serving()).logged(/listening/)).address).to.equal("127.0.0.1");
  });

  it("takes connections only from allowed addresses and known peers", async () => {
    const beta = await serving({ allow: ["127.0.0.2/31"], peers: ["gamma=tcp://127.0.0.9"] });
    for (const port of Object.values(beta.ports)) expect(await answerTo(port, head(0))).to.equal("");
    await beta.logged(/refused a connection.*not allowed/);
    for (const localAddress of ["127.0.0.3", "127.0.0.9"]) {
      expect(await post(beta.ports.http, { message: strangersMessage() }, { localAddress })).to.equal(200);
    }
  });

  it("sends no acknowledgment to an address that is not allowed", async () => {
    const beta = await serving({ allow: ["127.0.0.2"] });
    const bystander = srmpServer();
    const adminQueue = `DIRECT=HTTP://127.0.0.1:${await network.listen(bystander)}/msmq/acks`;
    await post(beta.ports.http, { message: strangersMessage({ ack: 1, adminQueue }) }, { localAddress: "127.0.0.2" });
    const [ack] = await beta.receive(beta.system("REFUSED"));
    expect([ack.MsgClass, bystander.posts]).to.deep.equal([mq.MQMSG_CLASS_NACK_ACCESS_DENIED, []]);
  });

  it("lets no acknowledgment choose a port on loopback, or another port of a known peer", async () => {
    const options = { allow: ["0.0.0.0/0"], peers: ["gamma=http://127.0.0.9:1880"], multicastTo: [], isExposed: true };
    const peers = new Peers(network.computer("beta").manager, options);
    const wayTo = (host) => peers.endpointFor(parseFormatName(`DIRECT=HTTP://${host}:5432/msmq/q`), true, 0);
    for (const host of ["127.0.0.1", "0.0.0.0", "[::1]", "[::ffff:127.0.0.1]"])
      expect(await wayTo(host), host).to.have.property("reason");
    expect(await wayTo("gamma")).to.include({ address: "127.0.0.9", port: 1880 });
  });

  it("lets no acknowledgment choose a port of a peer that is known for another protocol", async () => {
    const options = { allow: [], peers: ["gamma=tcp://127.0.0.9"], multicastTo: [], isExposed: false };
    const peers = new Peers(network.computer("beta").manager, options);
    await peers.refresh();
    const wayTo = (authority) => peers.endpointFor(parseFormatName(`DIRECT=HTTP://${authority}/msmq/q`), true, 0);
    for (const host of ["gamma", "127.0.0.9"]) expect(await wayTo(`${host}:5432`), host).to.have.property("reason");
    expect(await wayTo("gamma")).to.include({ address: "127.0.0.9", port: 80 });
  });

  it("lets senders bring about only so many outgoing queues", async () => {
    const beta = await serving();
    const { store } = beta.manager;
    const row = (index) => OUTGOING.set(`filler ${index}`, { id: 19, formatName: "DIRECT=OS:filler\\q", paused: true });
    store.commit({
      operations: Array.from({ length: 4096 }, (_, index) => row(index)),
      guards: [],
      limits: [],
      durable: false,
    });
    const adminQueue = `DIRECT=HTTP://127.0.0.1:${await network.listen(srmpServer())}/msmq/acks`;
    await post(beta.ports.http, { message: strangersMessage({ ack: 1, adminQueue }) });
    expect([beta.count(ORDERS), store.rows(OUTGOING.name).length]).to.deep.equal([1, 4096]);
  });

  it("takes no dead letters past the computer's quota", async () => {
    const beta = network.computer("beta", { MQOA_QUOTA: "100" });
    await beta.serve();
    const refused = () =>
      post(beta.ports.http, { message: strangersMessage({ journal: 1, body: Buffer.alloc(200_000) }) });
    expect([await refused(), await refused(), beta.count(beta.system("DEADLETTER"))]).to.deep.equal([400, 503, 1]);
  });

  it("remembers only so many streams, and none that never began or is long over", async () => {
    const beta = await serving({ limits: { streams: 2 } });
    beta.create("private$\\ledger", { transactional: true });
    const properties = { destination: NAMES.SRMP("beta", "ledger"), transaction: 1, delivery: 1, timeToReachQueue: 60 };
    const from = (digit, number) => {
      const position = { machine: NULL_GUID.replace("0", digit), id: 1n, number, previous: number - 1 };
      return post(beta.ports.http, { message: strangersMessage(properties), position });
    };
    const statuses = [await from(1, 5), await from(2, 1), await from(3, 1), await from(4, 1), await from(2, 2)];
    expect(statuses).to.deep.equal([200, 200, 200, 503, 200]);
    const { store } = beta.manager;
    const rowsAfter = async (days) => {
      await new StreamCensus(store, 2).trim(Date.now() + days * 86_400_000);
      return ["incoming.position", "incoming.stream"].map((table) => store.rows(table).length);
    };
    expect([await rowsAfter(29), await rowsAfter(31)]).to.deep.equal([
      [2, 2],
      [0, 0],
    ]);
  });

  it("drops what it has had, in any order, and lets no busy sender crowd another out of its history", async () => {
    const beta = await serving();
    const sentAt = Date.now();
    const send = (ordinal, more) => post(beta.ports.http, { message: strangersMessage({ ordinal, sentAt, ...more }) });
    const quiet = { sourceMachine: NULL_GUID.replace("0", "1") };
    for (const ordinal of [5, 3, 7, 4, 2, 6, 1, 8, 7, 6, 5, 4, 3, 2]) await send(ordinal, quiet);
    expect(beta.count(ORDERS)).to.equal(8);
    for (let block = 1; block <= 20; block++) await send(block * 1024);
    await trimHistory(beta.manager.store, Date.now(), 2000);
    expect(beta.manager.store.rows("incoming.history").length).to.be.within(2, 7);
    await send(1, quiet);
    await send(20 * 1024);
    expect(beta.count(ORDERS)).to.equal(28);
  });

  for (const timeToReachQueue of [60, -1]) {
    it(`drops an SRMP message with no time of sending when it comes again (${timeToReachQueue} s to arrive)`, async () => {
      const beta = await serving();
      const { contentType, bytes } = encodeEntity({ message: strangersMessage({ timeToReachQueue }) });
      const undated = Buffer.from(
        bytes.toString("latin1").replace(/<sentAt>.*?<\/sentAt>/, (found) => " ".repeat(found.length)),
        "latin1",
      );
      await post(beta.ports.http, { contentType, bytes: undated });
      const second = Math.floor(Date.now() / 1000);
      await until(() => Date.now() >= (second + 1) * 1000);
      expect([await post(beta.ports.http, { contentType, bytes: undated }), beta.count(ORDERS)]).to.deep.equal([
        200, 1,
      ]);
    });
  }

  it("treats a sender as anonymous, whatever SID it claims (SEC-5)", async () => {
    const beta = await serving();
    const entries = [{ type: "allow", sid: mq.currentUserSid(), rights: mq.MQSEC_QUEUE_GENERIC_ALL }];
    beta.run(() => mq.setQueueSecurity(`.\\${ORDERS}`, { entries }));
    await post(beta.ports.http, { message: strangersMessage({ senderId: beta.manager.callerId }) });
    expect((await beta.receive(beta.system("REFUSED")))[0].MsgClass).to.equal(mq.MQMSG_CLASS_NACK_ACCESS_DENIED);
  });

  it("lets nobody send to a journal or a system queue", async () => {
    const beta = await serving();
    for (const destination of [
      `${NAMES.binary("beta", "orders")};JOURNAL`,
      "DIRECT=OS:beta\\SYSTEM$;DEADLETTER",
      "nonsense",
    ]) {
      expect(await post(beta.ports.http, { message: strangersMessage({ destination }) })).to.equal(400);
    }
    expect(beta.count(beta.system("REFUSED"))).to.equal(3);
  });

  it("takes nothing from a web page, and nothing but POST", async () => {
    const beta = await serving();
    const packet = { message: strangersMessage() };
    expect(await post(beta.ports.http, packet, { headers: { Origin: "http://page.test" } })).to.equal(403);
    expect(await post(beta.ports.http, packet, { method: "PUT" })).to.equal(405);
    expect(beta.count(ORDERS)).to.equal(0);
  });

  it("refuses an oversized message from its header alone", async () => {
    const beta = await serving();
    expect(await answerTo(beta.ports.http, head(9_000_000))).to.match(/^HTTP\/1.1 413 /);
    const peer = await BinaryPeer.connect(beta.ports.tcp);
    peer.socket.write(frameOf({ message: strangersMessage({ body: Buffer.alloc(9_000_000) }) }).subarray(0, 16));
    expect(await peer.next()).to.equal(undefined);
  });

  it("cuts off a sender that stalls", async () => {
    const beta = await serving({ limits: { stallMs: 400 } });
    const peer = await BinaryPeer.connect(beta.ports.tcp);
    peer.socket.write(frameOf({ message: strangersMessage() }).subarray(0, 40));
    const { tcp, http } = beta.ports;
    await Promise.all([
      peer.next(),
      answerTo(tcp),
      answerTo(http),
      answerTo(http, "POST /"),
      answerTo(http, head(9), "x"),
    ]);
    await beta.logged(/handshake took too long/);
    await beta.logged(/a message stalled/);
  });

  it("holds only so many bytes and connections, and has all of them again afterwards", async () => {
    const beta = await serving({ limits: { heldBytes: 300_000, connections: 4 } });
    const large = (size) => ({ message: strangersMessage({ body: Buffer.alloc(size) }) });
    const peer = await BinaryPeer.connect(beta.ports.tcp);
    peer.send(large(400_000));
    await beta.logged(/closed a binary session.*holds too much/);
    await answerTo(beta.ports.http, head(400_000), Buffer.alloc(350_000));
    await beta.logged(/turned an HTTP request away.*holds too much/);
    await once((await connected(beta.ports.http)).end(head(200_000) + "x".repeat(100_000)).resume(), "close");
    for (let count = 0; count < 3; count++) expect(await post(beta.ports.http, large(250_000))).to.equal(200);

    for (let count = 0; count < 4; count++) await BinaryPeer.connect(beta.ports.tcp);
    expect(await answerTo(beta.ports.tcp)).to.equal("");
    await beta.logged(/already 4 connections/);
  });

  it("stores or turns away damaged packets, and is never stuck on one", async () => {
    const beta = await serving();
    // With no queue to report to, nothing is sent anywhere.
    const arriving = packets(fc.constant(undefined)).map(({ message, position }) => ({
      message: {
        ...message,
        ordinal: 0,
        sentAt: 4e12,
        ack: 0,
        journal: 0,
        adminQueue: "",
        responseQueue: "",
        destination: NAMES.binary("beta", "orders"),
      },
      position,
    }));
    const { contentType } = encodeEntity({ message: strangersMessage({ ordinal: 0 }) });
    const options = { ...SEEDED, numRuns: 150 };
    for (const bytes of fc.sample(damaged(arriving.map(frameOf)), options)) {
      const peer = await BinaryPeer.connect(beta.ports.tcp);
      await once(peer.socket.end(bytes), "close").catch(() => {});
    }
    for (const bytes of fc.sample(damaged(arriving.map((packet) => encodeEntity(packet).bytes)), options)) {
      expect(await post(beta.ports.http, { contentType, bytes })).to.be.oneOf([200, 400]);
    }
    expect(beta.log.filter(({ msg }) => /could not store/.test(msg))).to.be.empty;
    expect(await post(beta.ports.http, { message: strangersMessage() })).to.equal(200);
  });
});
