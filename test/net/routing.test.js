import { spawn, spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect } from "chai";
import { after, afterEach, before, describe, it } from "mocha";
import * as mq from "mqoa";
import { parseFormatName } from "../../dist/model/format-name.js";
import { Peers } from "../../dist/net/peers.js";
import { clusterOrSkip } from "../support/postgres.js";
import { MQOA, NAMES, Network, until } from "./computers.js";
import { post, STRANGER, strangersMessage } from "./stand-ins.js";

const network = new Network();
const GROUP = "234.1.1.1:8001";
const NO_PEERS = { allow: [], peers: [], multicastTo: [], isExposed: false };
const labels = (messages) => messages.map(({ Label }) => Label);

describe("finding other computers", () => {
  afterEach(() => network.close());

  it("reaches a computer by every kind of name once its card is added", async () => {
    const [alpha, beta] = [network.computer("alpha"), network.computer("beta")];
    const [open, closed] = [beta.create("open"), beta.create("private$\\closed")];
    await Promise.all([alpha.serve(), beta.serve()]);
    alpha.meet(beta);
    const names = [open.FormatName, "DIRECT=OS:beta\\open", "DIRECT=HTTP://beta/msmq/open"];
    alpha.send([...names, closed.FormatName].join());
    const received = await beta.receive("open", 3);
    expect(received.map((message) => message.DestinationQueueInfo.FormatName)).to.have.members(names);
    await beta.receive("private$\\closed");
  });

  it("gives PRIVATE= messages to no other computer that has taken the address", async () => {
    const [alpha, beta, gamma] = ["alpha", "beta", "gamma"].map((name) => network.computer(name));
    const { FormatName } = beta.create("private$\\orders");
    await gamma.serve();
    await alpha.serve({ peers: [gamma.asPeer().replace("gamma", beta.manager.computer.guid)] });
    alpha.send(FormatName);
    await alpha.logged(/the computer there is/);
    expect(alpha.count(FormatName)).to.equal(1);
  });

  it("gives messages for a known name to no other computer that has taken its ports", async () => {
    const [alpha, beta, gamma] = ["alpha", "beta", "gamma"].map((name) => network.computer(name));
    await (await beta.serve()).stop();
    await gamma.serve({ tcpPort: beta.ports.tcp, httpPort: beta.ports.http });
    alpha.meet(beta);
    await alpha.serve();
    const names = Object.values(NAMES).map((nameOf) => nameOf("beta", "orders"));
    alpha.send(names.join());
    await Promise.all([alpha.logged(/the computer there is/), alpha.logged(/status 421/)]);
    expect(names.map((name) => alpha.count(name))).to.deep.equal([1, 1]);
  });

  it("sends no application's message by a name that a sender only claimed", async () => {
    const { alpha, beta } = await network.pair();
    beta.create("private$\\orders");
    const acks = alpha.create("private$\\acks");
    alpha.send(NAMES.binary("beta", "orders"), { Ack: 1, AdminQueueInfo: acks });
    await alpha.receive("private$\\acks");
    beta.send(acks.FormatName);
    await beta.logged(/no tcp endpoint is known/);
    expect([beta.count(acks.FormatName), alpha.count("private$\\acks")]).to.deep.equal([1, 0]);
  });

  it("multicasts to every listening computer, and one that is down holds up no other (MCAST-3)", async () => {
    const computers = ["alpha", "beta", "gamma", "delta"].map((name) => network.computer(name));
    const [alpha, beta, gamma, delta] = computers;
    for (const computer of computers) computer.create("private$\\news", { MulticastAddress: GROUP });
    beta.create("news", { MulticastAddress: GROUP });
    const [, down] = await Promise.all([beta.serve(), gamma.serve(), delta.serve()]);
    await down.stop();
    for (const other of [beta, gamma]) alpha.meet(other);
    await alpha.serve({ peers: [delta.asPeer()], multicastTo: ["delta"] });

    for (const Label of ["1", "2"]) alpha.send(`MULTICAST=${GROUP}`, { Label, Journal: mq.MQMSG_JOURNAL });
    for (const computer of [alpha, beta, delta])
      expect(labels(await computer.receive("private$\\news", 2))).to.deep.equal(["1", "2"]);
    expect((await beta.receive("news", 2))[0].SoapEnvelope).to.include(`<to>MSMQ:MULTICAST=${GROUP}</to>`);
    const journaled = alpha.count(alpha.system("JOURNAL"));
    await gamma.serve({ httpPort: gamma.ports.http });
    expect(labels(await gamma.receive("private$\\news", 2))).to.deep.equal(["1", "2"]);
    expect([alpha.count("private$\\news"), alpha.count(alpha.system("JOURNAL"))]).to.deep.equal([0, journaled]);
  });
});

describe("computers that share a PostgreSQL server", () => {
  let cluster;
  before(async function () {
    cluster = await clusterOrSkip(this);
  });
  after(() => cluster?.remove());
  afterEach(() => network.close());

  it("finds a public queue's computer in the directory, again after it has moved", async () => {
    const settings = { MQOA_DIRECTORY: cluster.fresh() };
    const [alpha, beta] = [network.computer("alpha", settings), network.computer("beta", settings)];
    const { FormatName } = beta.create("orders", { transactional: true });
    await alpha.serve();
    for (const Label of ["before", "after"]) {
      const service = await beta.serve();
      alpha.send(
        FormatName,
        { Label, AuthLevel: 1, PrivLevel: mq.MQMSG_PRIV_LEVEL_BODY_ENHANCED, Body: "x" },
        mq.MQ_SINGLE_MESSAGE,
      );
      expect((await beta.receive("orders"))[0]).to.include({ Label, Body: "x", IsAuthenticated2: true });
      await service.stop();
    }
  });

  it("keeps to a direct name's known port in a service that starts while the directory is down (MODE-5)", async () => {
    const settings = { MQOA_DIRECTORY: cluster.fresh() };
    const [alpha, beta] = [network.computer("alpha", settings), network.computer("beta", settings)];
    await alpha.serve();
    await (await beta.serve()).stop();
    // A disconnected computer gets MQ_ERROR_NO_DS, as in an outage.
    beta.run(() => new mq.MSMQApplication().Disconnect());
    const peers = new Peers(beta.manager, NO_PEERS);
    await peers.refresh().catch(() => {});
    const endpoint = await peers.endpointFor(parseFormatName(NAMES.SRMP("alpha", "orders")), false, 0);
    expect(endpoint).to.include({ port: alpha.ports.http, machine: alpha.manager.computer.guid });
    expect(peers.allows("127.0.0.1")).to.equal(true);
  });

  it("guesses no way for a name before it has ever read the directory", async () => {
    const beta = network.computer("beta", { MQOA_DIRECTORY: cluster.fresh() });
    beta.run(() => new mq.MSMQApplication().Disconnect());
    const wayTo = (host) =>
      new Peers(beta.manager, NO_PEERS).endpointFor(parseFormatName(NAMES.SRMP(host, "q")), false, 0);
    expect(await wayTo("localhost").catch(({ code }) => code)).to.equal("MQ_ERROR_NO_DS");
    expect(await wayTo("127.0.0.2")).to.include({ address: "127.0.0.2", port: 80 });
  });

  it("leaves a message for an unknown public queue with its sender while the directory is down", async () => {
    const beta = network.computer("beta", { MQOA_DIRECTORY: cluster.fresh() });
    await beta.serve();
    const send = () => post(beta.ports.http, { message: strangersMessage({ destination: `PUBLIC=${STRANGER}` }) });
    expect(await send()).to.equal(400);
    await cluster.stop("fast");
    expect(await send().finally(cluster.start)).to.equal(503);
  });

  it("sends from a store in PostgreSQL and into one", async () => {
    const [alpha, beta] = ["alpha", "beta"].map((name) => network.computer(name, { MQOA_STORE: cluster.fresh() }));
    beta.create("private$\\orders", { transactional: true });
    await beta.serve();
    await alpha.serve({ peers: [beta.asPeer()] });
    for (const nameOf of Object.values(NAMES)) {
      for (const Label of ["1", "2"]) alpha.send(nameOf("beta", "orders"), { Label, Journal: 3 }, mq.MQ_SINGLE_MESSAGE);
      expect(labels(await beta.receive("private$\\orders", 2))).to.deep.equal(["1", "2"]);
      expect(labels(await alpha.receive(alpha.system("JOURNAL"), 2))).to.deep.equal(["1", "2"]);
    }
  });
});

describe("mqoa serve", () => {
  afterEach(() => network.close());
  const FREE_PORTS = ["--tcp-port", "0", "--http-port", "0", "--console-port", "off"];
  const mqoa = (computer, ...args) =>
    spawnSync(process.execPath, [MQOA, ...args], { env: computer.environment, encoding: "utf8" });

  it("is taken over by a second service on the same store, and stops cleanly on SIGTERM", async () => {
    const [alpha, beta] = [network.computer("alpha"), network.computer("beta")];
    beta.create("private$\\orders", { transactional: true });
    await beta.serve();
    const name = NAMES.binary("beta", "orders");
    const serve = () => alpha.spawn(MQOA, "serve", ...FREE_PORTS, "--peer", beta.asPeer());
    const first = await serve();
    alpha.send(name, { Label: "1" }, mq.MQ_SINGLE_MESSAGE);
    await until(() => beta.count("private$\\orders") === 1);
    const second = await serve();
    alpha.send(name, { Label: "2" }, mq.MQ_SINGLE_MESSAGE);
    await first.kill();
    alpha.send(name, { Label: "3" }, mq.MQ_SINGLE_MESSAGE);
    expect(labels(await beta.receive("private$\\orders", 3))).to.deep.equal(["1", "2", "3"]);
    expect(await second.kill("SIGTERM")).to.equal(0);
    await alpha.logged(/^stopped/);
  });

  it("keeps control characters in names out of its log", async () => {
    const alpha = network.computer("alpha");
    alpha.send("DIRECT=HTTP://127.0.0.1:1/msmq/private$/a\u009b\u202eb");
    const service = spawn(process.execPath, [MQOA, "serve", ...FREE_PORTS], { env: alpha.environment });
    try {
      for await (const line of createInterface({ input: service.stdout })) {
        if (!line.includes("/msmq/")) continue;
        expect(line).to.include("a\\u009b\\u202eb");
        expect(JSON.stringify(JSON.parse(line))).to.include("a\u009b\u202eb");
        return;
      }
      expect.fail("The service never named the queue.");
    } finally {
      service.kill("SIGKILL");
    }
  });

  it("names what is wrong with its options", async () => {
    const alpha = network.computer("alpha");
    const taken = await network.listen(createServer());
    const mistakes = [
      [["--http-port", String(taken)], /Cannot listen on 127\.0\.0\.1:\d+ .*--http-port/],
      [["--tcp-port", "70000"], /number up to 65535/],
      [["--peer", "beta=10.0.0.2"], /NAME=tcp:\/\/host/],
      [["--allow", "10.0.0.0/33"], /range such as/],
      [["--https-port", "0"], /--tls-cert/],
    ];
    for (const [args, complaint] of mistakes) {
      const { status, stderr } = mqoa(alpha, "serve", ...FREE_PORTS, ...args);
      expect([status, complaint.test(stderr)], stderr).to.deep.equal([1, true]);
    }
  });

  it("adds a peer's card, also as PowerShell saves it, and refuses any other file", async () => {
    const [alpha, beta] = [network.computer("alpha"), network.computer("beta")];
    const { FormatName } = beta.create("orders");
    await Promise.all([alpha.serve(), beta.serve()]);
    const card = mqoa(beta, "peer", "card").stdout;
    const file = join(alpha.home, "beta.json");
    writeFileSync(file, card.replace('"publicKey": "', '"publicKey": "AAAA'));
    expect(mqoa(alpha, "peer", "add", file).stderr).to.match(/publicKey is missing or not valid/);
    writeFileSync(file, `\ufeff${card.replaceAll("\n", "\r\n")}`, "utf16le");
    expect(mqoa(alpha, "peer", "add", file).stdout).to.match(/^Added beta at /);
    alpha.send(FormatName);
    await beta.receive("orders");
  });
});
