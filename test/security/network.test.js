import { once } from "node:events";
import { connect, createServer } from "node:net";
import { expect } from "chai";
import { afterEach, beforeEach, describe, it } from "mocha";
import {
  currentUserSid,
  encryptBody,
  MQMSG_CLASS_NACK_ACCESS_DENIED,
  MQMSG_CLASS_NACK_BAD_SIGNATURE,
  MQMSG_CLASS_NACK_COULD_NOT_ENCRYPT,
  MQMSG_DEADLETTER,
  MQMSG_JOURNAL,
  renewInternalCertificate,
  setQueueSecurity,
  trustCertificate,
} from "mqoa";
import { NAMES, Network } from "../net/computers.js";
import { CONNECTOR, isOnDisk } from "./queues.js";

const SECRET = "the vault's number is 8675309";
const QUEUE = "private$\\guarded";

describe("security between computers", () => {
  const network = new Network();
  let alpha;
  let beta;
  /** The bytes that alpha sent on each connection. */
  let captured;

  /** Starts both services, with a recording relay between them. */
  async function connectThem() {
    await beta.serve();
    const ports = {};
    for (const [protocol, port] of Object.entries(beta.ports)) {
      const relay = createServer((near) => {
        const chunks = [];
        captured.push({ port, chunks });
        const far = connect(port, "127.0.0.1").on("error", () => near.destroy());
        near.on("data", (chunk) => chunks.push(chunk)).on("close", () => far.destroy());
        near.pipe(far).pipe(near);
      });
      ports[protocol] = await network.listen(relay);
    }
    await alpha.serve({ peers: [beta.asPeer(ports)] });
  }

  function trustAlpha(sid) {
    const { Certificate } = alpha.run(() => renewInternalCertificate("P-256"));
    beta.run(() => trustCertificate(Certificate, sid));
  }

  const refusedAt = async (computer) => (await computer.receive(computer.system("REFUSED")))[0];

  beforeEach(() => {
    [alpha, beta] = ["alpha", "beta"].map((name) => network.computer(name));
    captured = [];
  });
  afterEach(() => network.close());

  for (const [protocol, level] of Object.entries({ binary: 5, SRMP: 9 })) {
    const name = NAMES[protocol]("beta", "guarded");

    it(`AUTH-13: over ${protocol}, a signer is a stranger until the receiver trusts it`, async () => {
      beta.create(QUEUE, { Authenticate: 1 });
      await connectThem();
      alpha.send(name, { Label: "stranger", AuthLevel: 1 });
      expect(await refusedAt(beta)).to.include({ Label: "stranger", MsgClass: MQMSG_CLASS_NACK_BAD_SIGNATURE });
      trustAlpha(currentUserSid());
      alpha.send(name, { Label: "known", AuthLevel: 1 });
      expect((await beta.receive(QUEUE))[0]).to.include({ Label: "known", ReceivedAuthenticationLevel: level });
    });

    it(`over ${protocol}, a signed message that is replayed to a restarted service is a duplicate`, async () => {
      beta.create(QUEUE, { Authenticate: 1 });
      trustAlpha(currentUserSid());
      await connectThem();
      alpha.send(name, { Label: "once", AuthLevel: 1 });
      await beta.receive(QUEUE);
      await alpha.stop();
      await beta.stop();
      const replays = captured.splice(0).map(({ port, chunks }) => ({ isHttp: port === beta.ports.http, chunks }));
      const replayTo = async ({ ports }) => {
        for (const { isHttp, chunks } of replays) {
          const socket = connect(isHttp ? ports.http : ports.tcp, "127.0.0.1").resume();
          await once(socket.end(Buffer.concat(chunks)), "close");
        }
      };
      await connectThem();
      await replayTo(beta);
      alpha.send(name, { Label: "next", AuthLevel: 1 });
      expect((await beta.receive(QUEUE))[0].Label).to.equal("next");

      // The replay was sound: a computer that has not seen the message takes it.
      const fresh = network.computer("beta");
      fresh.create(QUEUE);
      await replayTo(await fresh.serve());
      expect((await fresh.receive(QUEUE))[0].Label).to.equal("once");
    });
  }

  it("SEC-5: a SenderId gives its user's rights only if a signature vouches for it", async () => {
    const { FormatName } = beta.create(QUEUE);
    beta.run(() => setQueueSecurity(FormatName, `D:(A;;GA;;;${currentUserSid()})`));
    trustAlpha(currentUserSid());
    await connectThem();
    for (const AuthLevel of [0, 1]) alpha.send(NAMES.binary("beta", "guarded"), { AuthLevel, AppSpecific: AuthLevel });
    expect(await refusedAt(beta)).to.include({ AppSpecific: 0, MsgClass: MQMSG_CLASS_NACK_ACCESS_DENIED });
    expect((await beta.receive(QUEUE))[0].AppSpecific).to.equal(1);
  });

  it("PRIV-3, PRIV-8: a private body is clear neither on the wire nor on either disk", async () => {
    const { FormatName } = beta.create(QUEUE, { PrivLevel: 2 });
    trustAlpha(currentUserSid());
    await connectThem();
    alpha.meet(beta);
    alpha.send(FormatName, { Body: SECRET, Label: "open label", PrivLevel: 3, AuthLevel: 1, Journal: MQMSG_JOURNAL });
    const sealed = alpha.run(() => encryptBody(FormatName, Buffer.from(SECRET)));
    alpha.send(FormatName, { ...sealed, PrivLevel: 3, ConnectorTypeGuid: CONNECTOR });
    const read = (await beta.receive(QUEUE, 2)).map((each) => [String(each.Body), each.IsAuthenticated2]);
    expect(read).to.deep.equal([
      [SECRET, true],
      [SECRET, false],
    ]);
    expect((await alpha.receive(alpha.system("JOURNAL")))[0].Body).to.equal(SECRET);
    const wire = Buffer.concat(captured.flatMap(({ chunks }) => chunks));
    const isOnWire = (text) => wire.includes(text) || wire.includes(Buffer.from(text, "utf16le"));
    expect(["open label", SECRET].map(isOnWire)).to.deep.equal([true, false]);
    expect([alpha, beta].map(({ home }) => isOnDisk(home, SECRET))).to.deep.equal([false, false]);
  });

  it("PRIV-7: with no key for its computer, a private message is dead-lettered at the source", async () => {
    const { FormatName } = beta.create(QUEUE);
    const { guid, name } = beta.manager.computer;
    alpha.manager.directory.saveComputer({ guid, name });
    await connectThem();
    alpha.send(FormatName, { Body: SECRET, PrivLevel: 3, Journal: MQMSG_DEADLETTER });
    const [dead] = await alpha.receive(alpha.system("DEADLETTER"));
    expect(dead).to.include({ Body: SECRET, MsgClass: MQMSG_CLASS_NACK_COULD_NOT_ENCRYPT });
  });
});
