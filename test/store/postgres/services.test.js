import { join } from "node:path";
import { expect } from "chai";
import { describe, it } from "mocha";
import {
  MQ_AUTHENTICATE,
  MQ_PRIV_LEVEL_BODY,
  MQ_SEND_ACCESS,
  MQ_SINGLE_MESSAGE,
  MQMSG_AUTH_LEVEL_ALWAYS,
  MQMSG_PRIV_LEVEL_BODY_ENHANCED,
  MSMQMessage,
} from "mqoa";
import { MQOA, NAMES, Network, until } from "../../net/computers.js";
import { PASSWORD } from "../../support/postgres.js";
import { usePostgres } from "./site.js";

const SERVE = [MQOA, "serve", "--tcp-port", "0", "--http-port", "0", "--console-port", "off"];

describe("services with PostgreSQL", () => {
  const site = usePostgres();
  function newNetwork() {
    const network = new Network();
    site.defer(() => network.close());
    return network;
  }
  const bodies = (messages) => messages.map(({ Body }) => Body);

  describe("three computers with one directory", () => {
    async function startThree(url = site.url) {
      const network = newNetwork();
      const computers = ["alpha", "beta", "gamma"].map((name, i) =>
        network.computer(name, { MQOA_DIRECTORY: i ? site.url : url }),
      );
      for (const computer of computers) await computer.serve();
      return computers;
    }

    it("send by PUBLIC= name, by multicast, and signed and private, with no peer configured", async () => {
      const [alpha, beta, gamma] = await startThree();
      const { FormatName } = beta.create("orders");
      expect(FormatName).to.match(/^PUBLIC=/);
      alpha.send(FormatName, { Body: "by name" });
      expect(bodies(await beta.receive("orders"))).to.eql(["by name"]);

      // The address is only a name here: the copies travel over TCP, to the listeners that the directory knows.
      const MulticastAddress = "239.1.2.3:8001";
      beta.create("news", { MulticastAddress });
      gamma.create("private$\\news", { MulticastAddress });
      alpha.send(`MULTICAST=${MulticastAddress}`, { Body: "to all" });
      expect(bodies([...(await beta.receive("news")), ...(await gamma.receive("private$\\news"))])).to.eql([
        "to all",
        "to all",
      ]);

      const vault = gamma.create("vault", { Authenticate: MQ_AUTHENTICATE, PrivLevel: MQ_PRIV_LEVEL_BODY });
      const sealed = { AuthLevel: MQMSG_AUTH_LEVEL_ALWAYS, PrivLevel: MQMSG_PRIV_LEVEL_BODY_ENHANCED };
      alpha.send(vault.FormatName, { Body: "secret", ...sealed });
      const [secret] = await gamma.receive("vault");
      expect(secret).to.include({ Body: "secret", IsAuthenticated2: true, PrivLevel: sealed.PrivLevel });
    });

    it("hold a message while the directory is away, and deliver it afterwards", async () => {
      const [alpha, beta] = await startThree(site.proxied);
      const { FormatName } = beta.create("orders");
      const outbox = alpha.open(FormatName, MQ_SEND_ACCESS);
      await site.proxy.command("refuse");
      alpha.run(() => Object.assign(new MSMQMessage(), { Body: "patient" }).Send(outbox));
      await alpha.logged(/The directory at .* cannot be used/);
      await site.proxy.command("heal");
      expect(bodies(await beta.receive("orders"))).to.eql(["patient"]);
      expect(JSON.stringify(alpha.log)).not.to.contain(PASSWORD);
    });
  });

  describe("two services on one store", () => {
    for (const [fault, strike] of [
      ["is killed", (service) => service.kill()],
      ["is cut off from the database, and comes back", () => site.proxy.command("refuse")],
    ]) {
      it(`deliver a stream once and in order when the sending one ${fault}`, async () => {
        const network = newNetwork();
        const beta = network.computer("beta");
        const second = network.computer("alpha", { MQOA_STORE: site.url });
        const first = network.computer("alpha", { MQOA_STORE: site.proxied, MQOA_KEYS: join(second.home, "keys") });
        beta.create("private$\\ledger", { transactional: true });
        await beta.serve();
        let sent = 0;
        const send = (count) => {
          for (let i = 0; i < count; i++)
            second.send(NAMES.binary("beta", "ledger"), { Body: ++sent }, MQ_SINGLE_MESSAGE);
        };

        const service = await first.spawn(...SERVE, "--peer", beta.asPeer());
        send(1);
        const received = await beta.receive("private$\\ledger");
        await second.spawn(...SERVE, "--peer", beta.asPeer());
        send(50);
        await strike(service);
        send(50);
        received.push(...(await beta.receive("private$\\ledger", 100)));
        await site.proxy.command("heal");
        send(50);
        received.push(...(await beta.receive("private$\\ledger", 50)));

        await until(() => second.count(NAMES.binary("beta", "ledger")) === 0);
        expect(bodies(received)).to.eql(Array.from({ length: sent }, (_, i) => i + 1));
        expect(beta.count("private$\\ledger")).to.equal(0);
      });
    }
  });
});
