import { createServer } from "node:net";
import { expect } from "chai";
import { afterEach, describe, it } from "mocha";
import { MQ_SINGLE_MESSAGE } from "mqoa";
import { NAMES, Network } from "../net/computers.js";
import { BinaryPeer } from "../net/stand-ins.js";
import { start } from "./support.js";

describe("mqoa outgoing retry", () => {
  const network = new Network();
  afterEach(() => network.close());

  it("has the service send an unacknowledged message again, under the same number", async () => {
    const [alpha, server] = [network.computer("alpha"), createServer()];
    const peers = [`beta=tcp://127.0.0.1:${await network.listen(server)}`];
    // So that nothing but the command brings a second try.
    await alpha.serve({ peers, limits: { confirmMs: 600_000 } });
    const nextPosition = async () =>
      (await (await BinaryPeer.accept(server)).next(({ kind }) => kind === "user")).packet.position;
    const name = NAMES.binary("beta", "orders");
    const first = nextPosition();
    alpha.send(name, {}, MQ_SINGLE_MESSAGE);
    const position = await first;

    const second = nextPosition();
    const command = start(["outgoing", "retry", name, "--json"], alpha.settings);
    expect(await command.next()).to.deep.equal({ FormatName: name, Command: "resend" });
    expect(await command.exited).to.equal(0);
    expect(await second).to.deep.equal(position);
  });
});
