import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect } from "chai";
import { describe, it } from "mocha";
import { create, send, startHost } from "./host.js";
import { usePostgres } from "./site.js";

const BIN = join(import.meta.dirname, "../../../dist/cli/bin.js");
const QUEUES = [".\\private$\\orders", ".\\ledger"];

function contents(host, names) {
  return names.map((name) => {
    const info = host.info(name);
    const queue = info.Open(host.MQ_PEEK_ACCESS, host.MQ_DENY_NONE);
    const messages = [];
    for (let each = queue.PeekFirstByLookupId(); each; each = queue.PeekNextByLookupId(each.LookupId)) {
      messages.push([each.Id, each.Body, each.Priority, each.PrivLevel, each.SentTime, each.MaxTimeToReceive > 0]);
    }
    queue.Close();
    return { formatName: info.FormatName, label: info.Label, transactional: info.IsTransactional2, messages };
  });
}

describe("export and import", () => {
  const site = usePostgres();

  it("move a local store to PostgreSQL and back", async () => {
    const local = startHost(site, { MQOA_COMPUTER_NAME: "mover" });
    const MQOA_KEYS = join(local.home, "keys");
    const [shared, back] = [startHost(site, { MQOA_STORE: site.url, MQOA_KEYS }), startHost(site, { MQOA_KEYS })];
    async function move(from, to) {
      const file = join(from.home, "export.mqoa");
      await promisify(execFile)(process.execPath, [BIN, "export", file], { env: from.env });
      await promisify(execFile)(process.execPath, [BIN, "import", file], { env: to.env });
      const moved = await to.run(contents, QUEUES);
      expect(moved).to.eql(await from.run(contents, QUEUES));
      return moved.map(({ messages }) => messages.length);
    }

    await local.run(create, QUEUES[0], { Label: "Orders" });
    await local.run(create, QUEUES[1], {}, true);
    await local.run((host, [orders, ledger]) => {
      for (let i = 0; i < 20; i++) host.send(orders, i, { Priority: i % 8, MaxTimeToReceive: 3600 });
      host.send(orders, "large ".repeat(100_000));
      host.send(orders, "private", { PrivLevel: host.MQMSG_PRIV_LEVEL_BODY_ENHANCED });
      host.send(ledger, "entry", {}, host.MQ_SINGLE_MESSAGE);
    }, QUEUES);
    expect(await move(local, shared)).to.eql([22, 1]);

    await shared.run(send, QUEUES[0], "sent in PostgreSQL");
    expect(await shared.run((host, name) => host.receive(name).Body, QUEUES[1])).to.equal("entry");
    expect(await move(shared, back)).to.eql([23, 0]);
  });
});
