import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { afterEach, describe, it } from "mocha";
import * as mq from "mqoa";
import { SYSTEM_QUEUE_IDS } from "../../dist/manager/queue-ids.js";
import { decodeRecord } from "../../dist/model/record.js";
import { trimHistory } from "../../dist/net/incoming/trim-history.js";
import { openssl, P256 } from "../security/support.js";
import { NAMES, Network, until } from "./computers.js";
import { post, STRANGER } from "./stand-ins.js";

describe("signed and private messages between computers", () => {
  const network = new Network();
  afterEach(() => network.close());
  const ORDERS = "private$\\orders";
  const SIGNED = { AuthLevel: mq.MQMSG_AUTH_LEVEL_ALWAYS, Label: "pay", Body: "100" };

  function trust(receiver, sender) {
    const { der } = sender.manager.protector.signingContext(undefined).certificate;
    receiver.run(() => [mq.trustCertificate(der), mq.trustCertificate(der, mq.currentUserSid())]);
  }

  /** A signed message as an eavesdropper would have it. */
  function overheard(sender, name, transaction) {
    const outgoing = sender.manage(name);
    outgoing.Pause();
    sender.send(name, SIGNED, transaction);
    const { id } = sender.manager.routes.outgoingFor({ form: "format", text: name });
    const message = decodeRecord(sender.manager.store.scan(id, 0, 1)[0].bytes);
    outgoing.Resume();
    return message;
  }

  for (const [protocol, nameOf] of Object.entries(NAMES)) {
    it(`authenticates over the ${protocol} protocol, once the certificate is trusted (AUTH-1)`, async () => {
      const { alpha, beta } = await network.pair();
      beta.create(ORDERS, { Authenticate: 1 });
      alpha.send(nameOf("beta", "orders"), SIGNED);
      expect((await beta.receive(beta.system("REFUSED")))[0].MsgClass).to.equal(mq.MQMSG_CLASS_NACK_BAD_SIGNATURE);
      trust(beta, alpha);
      alpha.send(nameOf("beta", "orders"), SIGNED);
      expect((await beta.receive(ORDERS))[0]).to.include({ IsAuthenticated2: true, Body: "100" });
    });
  }

  it("drops a replay, in any stream and for as long as the message could arrive", async () => {
    const { alpha, beta } = await network.pair();
    beta.create(ORDERS, { transactional: true });
    trust(beta, alpha);
    const message = overheard(alpha, NAMES.SRMP("beta", "orders"), mq.MQ_SINGLE_MESSAGE);
    await beta.receive(ORDERS);
    const replay = (id) =>
      post(beta.ports.http, { message, position: { machine: STRANGER, id, number: 1, previous: 0 } });
    const lastMoment = message.sentAt + message.timeToReachQueue * 1000;
    await trimHistory(beta.manager.store, lastMoment + 1000);
    expect([await replay(1n), beta.count(ORDERS)]).to.deep.equal([200, 0]);
    await trimHistory(beta.manager.store, lastMoment + 86_400_000);
    expect(beta.manager.store.rows("incoming.history")).to.be.empty;
  });

  it("keeps its history of signed messages within bounds, and still lets no replay in", async () => {
    const { alpha, beta } = await network.pair();
    beta.create(ORDERS);
    trust(beta, alpha);
    const name = NAMES.SRMP("beta", "orders");
    const message = overheard(alpha, name);
    await beta.receive(ORDERS);
    await trimHistory(beta.manager.store, Date.now(), 0);
    expect(beta.manager.store.rows("incoming.history").map(({ value }) => JSON.parse(value).steps)).to.eql([[]]);
    await post(beta.ports.http, { message });
    expect([beta.count(ORDERS), beta.count(beta.system("REFUSED"))]).to.deep.equal([0, 1]);
    await until(() => Date.now() > message.sentAt + 1000);
    alpha.send(name, SIGNED);
    expect((await beta.receive(ORDERS))[0].IsAuthenticated2).to.equal(true);
  });

  it("refuses a changed copy, which does not keep the true one out (AUTH-2)", async () => {
    const [alpha, beta] = [network.computer("alpha"), network.computer("beta")];
    beta.create(ORDERS);
    trust(beta, alpha);
    await beta.serve();
    const message = overheard(alpha, NAMES.SRMP("beta", "orders"));
    await post(beta.ports.http, { message: { ...message, label: "forged" } });
    await post(beta.ports.http, { message });
    expect((await beta.receive(beta.system("REFUSED")))[0].Label).to.equal("forged");
    expect((await beta.receive(ORDERS))[0]).to.include({ Label: "pay", IsAuthenticated2: true });
  });

  it("refuses a signed message that is dated far ahead", async () => {
    const beta = network.computer("beta");
    beta.create(ORDERS);
    await beta.serve();
    const message = overheard(network.computer("alpha"), NAMES.SRMP("beta", "orders"));
    await post(beta.ports.http, { message: { ...message, sentAt: message.sentAt + 5 * 86_400_000 } });
    const [refused] = beta.manager.store.scan(SYSTEM_QUEUE_IDS.REFUSED, 0, 1);
    expect(decodeRecord(refused.bytes).extras.refusal).to.match(/four days ahead/);
  });

  it("does not authenticate a message that was signed for another computer", async () => {
    const [alpha, gamma] = [network.computer("alpha"), network.computer("gamma")];
    gamma.create(ORDERS);
    trust(gamma, alpha);
    await gamma.serve();
    await post(gamma.ports.http, { message: overheard(alpha, NAMES.SRMP("beta", "orders")) });
    expect((await gamma.receive(ORDERS))[0].IsAuthenticated2).to.equal(false);
  });

  it("keeps a private body off the wire, as the recorded traffic shows (PRIV-3)", async () => {
    const [alpha, beta] = [network.computer("alpha"), network.computer("beta")];
    const { FormatName } = beta.create("secrets");
    const record = join(alpha.home, "traffic");
    await Promise.all([alpha.serve({ record }), beta.serve()]);
    alpha.meet(beta);
    trust(beta, alpha);
    const Body = Buffer.from("attack at dawn");
    alpha.send(FormatName, { ...SIGNED, Body, PrivLevel: mq.MQMSG_PRIV_LEVEL_BODY_ENHANCED });
    expect((await beta.receive("secrets"))[0]).to.deep.include({ Body, IsAuthenticated2: true });
    const sent = readFileSync(
      join(
        record,
        readdirSync(record).find((name) => name.endsWith(".sent")),
      ),
    );
    expect([sent.includes("pay", "utf16le"), sent.includes(Body)]).to.deep.equal([true, false]);
  });

  it("fails a private message for a computer whose key is not known (PRIV-7)", async () => {
    const [alpha, beta] = [network.computer("alpha"), network.computer("beta")];
    const { FormatName } = beta.create(ORDERS);
    await beta.serve();
    await alpha.serve({ peers: [beta.asPeer().replace("beta", beta.manager.computer.guid)] });
    alpha.send(FormatName, { PrivLevel: mq.MQMSG_PRIV_LEVEL_BODY_ENHANCED, Body: "x", Journal: mq.MQMSG_DEADLETTER });
    const [dead] = await alpha.receive(alpha.system("DEADLETTER"));
    expect(dead).to.include({ MsgClass: mq.MQMSG_CLASS_NACK_COULD_NOT_ENCRYPT, Body: "x" });
  });

  it("sends over HTTPS only to a certificate that it trusts", async () => {
    const names = "-subj /CN=beta -addext subjectAltName=IP:127.0.0.1";
    const { read } = openssl(`req -x509 -newkey ${P256} -nodes -keyout key -out cert ${names}`);
    const [alpha, beta] = [network.computer("alpha"), network.computer("beta")];
    beta.create(ORDERS, { transactional: true });
    await beta.serve({ httpsPort: 0, tls: { cert: read("cert"), key: read("key") } });
    const name = "DIRECT=HTTPS://beta/msmq/private$/orders";
    const doubting = await alpha.serve({ peers: [beta.asPeer()] });
    for (const Label of ["a", "b"]) alpha.send(name, { Label }, mq.MQ_SINGLE_MESSAGE);
    await alpha.logged(/could not deliver.*self-signed/);
    await doubting.stop();
    await alpha.serve({ peers: [beta.asPeer()], tls: { authorities: read("cert") } });
    expect((await beta.receive(ORDERS, 2)).map(({ Label }) => Label)).to.deep.equal(["a", "b"]);
    await until(() => alpha.count(name) === 0);
  });
});
