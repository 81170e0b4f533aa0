import { execFileSync } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect } from "chai";
import { afterEach, before, describe, it } from "mocha";
import * as mq from "mqoa";
import { idBytes } from "../../dist/model/guid.js";
import { Writer } from "../../dist/store/local/writer.js";
import { entityOf, hexCapture, httpCapture, needCaptures } from "../wire/helpers.js";
import { MQOA, NAMES, Network, until } from "./computers.js";
import { BinaryPeer, connected, post, STRANGER, srmpServer, strangersMessage } from "./stand-ins.js";

const network = new Network();
const ORDER_ACK = {
  messageClass: 0xff,
  label: "QM Ordering Ack",
  destination: "DIRECT=TCP:127.0.0.1\\PRIVATE$\\order_queue$",
};
const isMessage = ({ kind }) => kind === "user";

describe("the specifications' example frames, played to a service", () => {
  before(needCaptures);
  afterEach(() => network.close());

  /** The examples were sent in 2007. */
  function madeFresh(name) {
    const year = new Date().getFullYear() + 1;
    return Buffer.from(
      httpCapture(name)
        .toString("latin1")
        .replace(/>2007(\d{4}T)/g, `>${year}$1`),
      "latin1",
    );
  }

  async function machine2() {
    const [beta, machine1] = [network.computer("beta"), srmpServer()];
    await beta.serve({ peers: [`machine1=http://127.0.0.1:${await network.listen(machine1)}`] });
    const play = async (name) => {
      const socket = await connected(beta.ports.http);
      socket.write(madeFresh(name));
      return String((await once(socket, "data"))[0]);
    };
    return { beta, machine1, play };
  }

  it("takes the binary session, and acknowledges as Windows did", async () => {
    const beta = network.computer("beta");
    beta.create("q");
    await beta.serve();
    const peer = new BinaryPeer(await connected(beta.ports.tcp));
    // With no acceptor's GUID, as for a direct name.
    peer.socket.write(hexCapture("3-establish-request").fill(0, 36, 52));
    expect(await peer.next()).to.include({
      refused: false,
      acceptor: beta.manager.computer.guid,
      timestamp: 501140046,
      note: "",
    });
    peer.socket.write(hexCapture("5-parameters-request"));
    expect((await once(peer.socket, "data"))[0]).to.deep.equal(hexCapture("6-parameters-response").fill(0, 1, 2));

    const packet = hexCapture("7-user-message-completed");
    packet.writeUInt32LE(Math.floor(Date.now() / 1000), 52);
    peer.socket.write(packet);
    expect((await once(peer.socket, "data"))[0]).to.deep.equal(hexCapture("8-session-ack").fill(0, 1, 2));
    expect((await beta.receive("q"))[0]).to.include({
      Label: "mqsender label",
      Body: "a".repeat(1000),
      IsAuthenticated2: false,
    });
  });

  it("refuses a session that is meant for another computer", async () => {
    const beta = network.computer("beta");
    await beta.serve();
    const peer = new BinaryPeer(await connected(beta.ports.tcp));
    peer.socket.write(hexCapture("3-establish-request"));
    expect([(await peer.next()).refused, await peer.next()]).to.deep.equal([true, undefined]);
  });

  it("takes the SRMP messages, and posts the receipts that they ask for", async () => {
    const { beta, machine1, play } = await machine2();
    beta.create("private$\\simpleq");
    for (const name of ["4.1-minimal", "4.3-receipt-requests"]) expect(await play(name)).to.match(/^HTTP\/1.1 200 /);
    const [first, second] = await beta.receive("private$\\simpleq", 2);
    expect([first.Label, String(first.Body), second.BodyLength]).to.deep.equal(["mqsender label", "First Message", 45]);
    await until(() => machine1.posts.length === 2);
    const receipts = machine1.posts.map(({ url, headers, message }) => [
      url,
      headers["content-type"],
      message.messageClass,
    ]);
    expect(receipts).to.deep.equal([2, 0x4000].map((kind) => ["/MSMQ/private$/receipts", "text/xml", kind]));
    expect(machine1.posts[0].message.extras.soapEnvelope).to.match(
      /<deliveryReceipt><receivedAt>\d{8}T\d{6}<\/receivedAt><id>uuid:1@0{8}-/,
    );
  });

  it("takes the stream once, and posts its receipts to the URL as it was given", async () => {
    const { beta, machine1, play } = await machine2();
    beta.create("private$\\tsimpleq", { transactional: true });
    for (const number of [2, 1, 1, 2, 2]) await play(`4.4-stream-${number}`);
    expect(beta.count("private$\\tsimpleq")).to.equal(2);
    const received = await beta.receive("private$\\tsimpleq", 2);
    expect(received.map(({ Body }) => String(Body))).to.deep.equal(["First Message", "Message 0"]);
    const { url, message, receipt } = await until(() => machine1.posts.find((each) => each.receipt.number === 2));
    expect(url).to.equal("/MSMQ/private$/receipts?SenderStream=XRntV");
    expect(receipt).to.include({ machine: "2744e4e1-2b48-43e8-b441-42745f280d53", id: 4839986701558349830n });
    expect(message).to.include({
      messageClass: 255,
      label: "QM Ordering Ack",
      responseQueue: "DIRECT=http://machine2/msmq/private$/tsimpleq",
    });
  });

  it("takes the delivery receipt and the multicast message", async () => {
    const { beta, play } = await machine2();
    beta.create("private$\\receipts");
    beta.create("private$\\listener", { MulticastAddress: "234.1.1.1:8001" });
    await play("4.3-delivery-receipt");
    expect(await post(beta.ports.http, entityOf(madeFresh("4.5-multicast")))).to.equal(200);
    expect((await beta.receive("private$\\receipts"))[0].MsgClass).to.equal(mq.MQMSG_CLASS_ACK_REACH_QUEUE);
    expect((await beta.receive("private$\\listener"))[0].Body).to.equal("ardenwhite");
  });
});

describe("a binary peer that is not mqoa", () => {
  afterEach(() => network.close());
  const ORDERS = NAMES.binary("windows", "orders");
  const ack = (counts) => ({
    kind: "ack",
    storedBase: 0,
    storedFlags: 0,
    sent: 0,
    recoverableSent: 0,
    window: 64,
    ...counts,
  });

  async function sendingToWindows() {
    const [alpha, server] = [network.computer("alpha"), createServer()];
    await alpha.serve({ peers: [`windows=tcp://127.0.0.1:${await network.listen(server)}`] });
    return { alpha, server };
  }

  async function receiving(properties) {
    const beta = network.computer("beta");
    beta.create("private$\\orders", properties);
    const service = await beta.serve();
    return { beta, service, peer: await BinaryPeer.connect(beta.ports.tcp) };
  }

  it("gets a disk bit for each recoverable message, at most 32 in one acknowledgment", async () => {
    const { peer } = await receiving();
    peer.send(...Array.from({ length: 40 }, () => ({ message: strangersMessage({ delivery: 1 }) })));
    const stored = [];
    while (stored.length < 40) {
      const { storedBase, storedFlags } = await peer.next();
      for (let bit = 0; bit < 32; bit++) if (storedFlags & (1 << bit)) stored.push(storedBase + bit);
    }
    expect(stored).to.deep.equal(Array.from({ length: 40 }, (_, index) => index + 1));
  });

  it("has a duplicate dropped, even after a restart", async () => {
    const { beta, service, peer } = await receiving();
    const packet = { message: strangersMessage({ delivery: 1 }) };
    peer.send(packet);
    await peer.next();
    await service.stop();
    await beta.serve();
    const again = await BinaryPeer.connect(beta.ports.tcp);
    again.send(packet, { message: { ...packet.message, sentAt: packet.message.sentAt - 3_600_000 } });
    await again.next(({ received }) => received === 2);
    // The second has the same id, as after the sender's counter has wrapped, but is another message.
    expect(beta.count("private$\\orders")).to.equal(2);
  });

  it("has only the next message of the newest stream taken", async () => {
    const { beta, peer } = await receiving({ transactional: true });
    const places = [
      [5n, 2, 1],
      [5n, 1, 0],
      [5n, 1, 0],
      [5n, 4, 3],
      [5n, 3, 1],
      [4n, 9, 0],
      [6n, 2, 0],
      [5n, 4, 3],
      [6n, 3, 2],
    ];
    for (const [id, number, previous] of places) {
      const message = strangersMessage({ label: `${id}.${number}`, transaction: 1, delivery: 1 });
      peer.send({ message, position: { id, number, previous } });
    }
    const { packet } = await peer.next((frame) => frame.packet?.receipt.id === 6n && frame.packet.receipt.number === 3);
    expect(packet.message).to.include(ORDER_ACK);
    expect(beta.count("private$\\orders")).to.equal(4);
    expect((await beta.receive("private$\\orders", 4)).map(({ Label }) => Label)).to.deep.equal([
      "5.1",
      "5.3",
      "6.2",
      "6.3",
    ]);
  });

  it("has a late message refused, and kept with the reason", async () => {
    const { beta, peer } = await receiving();
    peer.send({ message: strangersMessage({ sentAt: Date.now() - 60_000, timeToReachQueue: 30 }) });
    expect((await beta.receive(beta.system("REFUSED")))[0].MsgClass).to.equal(mq.MQMSG_CLASS_NACK_REACH_QUEUE_TIMEOUT);
  });

  it("is sent no more than its window, and a recoverable message is kept until its disk bit comes", async () => {
    const { alpha, server } = await sendingToWindows();
    for (const Delivery of [0, 1, 1, 0]) alpha.send(ORDERS, { Delivery });
    const peer = await BinaryPeer.accept(server, 3);
    for (let count = 0; count < 3; count++) await peer.next();
    const fourth = peer.next().then(() => alpha.count(ORDERS));
    peer.write(ack({ received: 3, storedBase: 1, storedFlags: 0b10, window: 3 }));
    expect(await fourth).to.equal(3);
    peer.write(ack({ received: 4, storedBase: 1, storedFlags: 1 }));
    await until(() => alpha.count(ORDERS) === 0);
  });

  it("is sent an unacknowledged message under the same number after export and import", async () => {
    const { alpha, server } = await sendingToWindows();
    for (const Label of ["sent", "unsent"]) alpha.send(ORDERS, { Label }, mq.MQ_SINGLE_MESSAGE);
    const { position } = (await (await BinaryPeer.accept(server, 1)).next(isMessage)).packet;
    await alpha.stop();
    const [moved, file] = [network.computer("alpha"), join(alpha.home, "export")];
    execFileSync(process.execPath, [MQOA, "export", file], { env: alpha.environment, stdio: "pipe" });
    execFileSync(process.execPath, [MQOA, "import", file], { env: moved.environment, stdio: "pipe" });

    const accepting = BinaryPeer.accept(server);
    await moved.serve({ peers: [`windows=tcp://127.0.0.1:${server.address().port}`] });
    expect((await (await accepting).next(isMessage)).packet.position).to.deep.equal(position);
  });

  it("is sent a stream again under the same numbers on EodResend, and may answer on a connection of its own", async () => {
    const { alpha, server } = await sendingToWindows();
    alpha.send(ORDERS, { Journal: mq.MQMSG_JOURNAL }, mq.MQ_SINGLE_MESSAGE);
    const first = await BinaryPeer.accept(server);
    const { message, position } = (await first.next(isMessage)).packet;
    first.write(ack({ received: 1, storedBase: 1, storedFlags: 1 }));
    const accepting = BinaryPeer.accept(server);
    alpha.manage(ORDERS).EodResend();
    expect((await (await accepting).next(isMessage)).packet.position).to.deep.equal(position);

    const back = await BinaryPeer.connect(alpha.ports.tcp);
    const final = { messageClass: 0x4000, delivery: 1, correlationId: idBytes(message.sourceMachine, message.ordinal) };
    // The final acknowledgment overtakes the other.
    back.send({ message: strangersMessage({ ...ORDER_ACK, ...final }), receipt: position });
    await back.next();
    expect(alpha.count(ORDERS)).to.equal(1);
    back.send({ message: strangersMessage(ORDER_ACK), receipt: position });
    await alpha.receive(alpha.system("JOURNAL"));
    expect(alpha.count(ORDERS)).to.equal(0);
  });
});

describe("an SRMP peer that is not mqoa", () => {
  afterEach(() => network.close());
  const ORDERS = NAMES.SRMP("windows", "orders");

  async function sendingToWindows(statusFor) {
    const [alpha, server] = [network.computer("alpha"), srmpServer(statusFor)];
    await alpha.serve({ peers: [`windows=http://127.0.0.1:${await network.listen(server)}`] });
    return { alpha, posts: server.posts };
  }

  it("has a message dead-lettered by 400, and sent again after any other failure", async () => {
    const statuses = [500, 404, 200, 400];
    const { alpha, posts } = await sendingToWindows(() => statuses.shift());
    for (const Label of ["a", "b"]) alpha.send(ORDERS, { Label, Journal: mq.MQMSG_DEADLETTER });
    expect((await alpha.receive(alpha.system("DEADLETTER")))[0].Label).to.equal("b");
    expect(posts.map(({ message }) => message.label)).to.deep.equal(["a", "a", "a", "b"]);
    expect(posts[0].url).to.equal("/msmq/private$/orders");
    expect(posts[0].headers).to.include({ soapaction: '"MSMQMessage"', "proxy-accept": "NonInteractiveClient" });
  });

  it("is told an address and port for receipts, and only a receipt releases a stream's message", async () => {
    const { alpha, posts } = await sendingToWindows();
    for (const Label of ["a", "b"]) alpha.send(ORDERS, { Label }, mq.MQ_SINGLE_MESSAGE);
    await until(() => posts.length === 2);
    const receiptsTo = `http://127.0.0.1:${alpha.ports.http}/MSMQ/PRIVATE$/order_queue$`;
    expect(posts.map((each) => each.receiptsTo)).to.deep.equal([receiptsTo, undefined]);
    expect(alpha.count(ORDERS)).to.equal(2);
    const message = strangersMessage({ ...ORDER_ACK, destination: `DIRECT=${receiptsTo}` });
    await post(alpha.ports.http, { message, receipt: posts[1].position });
    await until(() => alpha.count(ORDERS) === 0);
  });

  it("gets no answer and no receipt until its message is on disk", async () => {
    const [beta, server] = [network.computer("beta"), srmpServer()];
    beta.create("private$\\orders", { transactional: true });
    await beta.serve();
    const windows = `http://127.0.0.1:${await network.listen(server)}/msmq`;
    const { flush } = Writer.prototype;
    const disk = new EventEmitter();
    const isFree = once(disk, "free");
    Writer.prototype.flush = function () {
      return isFree.then(() => flush.call(this));
    };
    let status;
    try {
      post(beta.ports.http, {
        message: strangersMessage({ transaction: 1, delivery: 1 }),
        position: { machine: STRANGER, id: 7n, number: 1, previous: 0 },
        receiptsTo: `${windows}/private$/order_queue$`,
      }).then((answer) => (status = answer));
      await until(() => beta.count("private$\\orders") === 1);
      // An express message needs no sync, and the receipt has had a head start on it.
      beta.send(`DIRECT=${windows}/later`);
      await until(() => beta.count(`DIRECT=${windows}/later`) === 0);
      expect([status, server.posts.map(({ url }) => url)]).to.deep.equal([undefined, ["/msmq/later"]]);
    } finally {
      Writer.prototype.flush = flush;
      disk.emit("free");
    }
    await until(() => status === 200 && server.posts.some(({ receipt }) => receipt));
  });

  it("gets 400 for a missing queue, and its receipts although its name is in no DNS", async () => {
    const [beta, server] = [network.computer("beta"), srmpServer()];
    await beta.serve();
    const destination = NAMES.SRMP("beta", "orders");
    expect(await post(beta.ports.http, { message: strangersMessage({ destination }) })).to.equal(400);

    beta.create("private$\\orders", { transactional: true });
    await post(beta.ports.http, {
      message: strangersMessage({ destination, transaction: 1, delivery: 1, journal: mq.MQMSG_DEADLETTER }),
      position: { machine: STRANGER, id: 7n, number: 1, previous: 0 },
      receiptsTo: `http://windows.invalid:${await network.listen(server)}/MSMQ/PRIVATE$/order_queue$`,
    });
    await beta.receive("private$\\orders");
    await until(() => server.posts.length === 2);
    const receipts = server.posts.map(({ message, receipt }) => [message.messageClass, receipt.id, receipt.number]);
    expect(receipts).to.have.deep.members([
      [0xff, 7n, 1],
      [0x4000, 7n, 1],
    ]);
  });
});
