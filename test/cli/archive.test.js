import { cpSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect } from "chai";
import { after, afterEach, before, describe, it } from "mocha";
import { createDistributionList, currentUserSid, shutdown } from "mqoa";
import { CARRIED_TABLES, COUNTER_GAPS, LEFT_TABLES } from "../../dist/cli/archive/tables.js";
import { openLocalStore } from "../../dist/store/local/open.js";
import { NAMES, Network, until } from "../net/computers.js";
import { FaultyLink } from "../net/faulty-link.js";
import { useFreshHome } from "../support/home.js";
import { clusterOrSkip } from "../support/postgres.js";
import { begin, contents, create, filled, labels, open, RECEIVE, REMOTE, send } from "../support/queues.js";
import { fails, json, ok, run, start } from "./support.js";

const PLACES = ["q", "q+journal", "q+poison", "public/strict", "system/refused", `outgoing:${REMOTE}`];

function fillStore() {
  const [queue, strict, admin] = [
    create("q", { Journal: 1, Label: "Q" }),
    create(".\\strict", { transactional: true }),
    create("admin"),
  ];
  for (const label of ["received", "poison"]) send(queue, label);
  open(queue, RECEIVE).Receive();
  ok("move q q+poison --all");
  send(queue, { Label: "low", Priority: 0, Body: Buffer.from([1, 2]), MaxTimeToReceive: 3600 });
  send(queue, { Label: "sealed", Body: "top secret", AuthLevel: 1, PrivLevel: 3 });
  send(strict, { Label: "aborted", Ack: 14, AdminQueueInfo: admin }, 3);
  const transaction = begin();
  open(strict, RECEIVE).Receive(transaction);
  transaction.Abort();
  send(strict, "refused");
  ok(["send", REMOTE, "-b", "outgoing"]);
  ok(["outgoing", "pause", REMOTE]);
  ok("permissions grant q group:4242 receive");
  createDistributionList("all", [queue.FormatName]);
}

/** All that a user can see, but for what an import does not keep. */
function picture(env) {
  const commands = ["list", "show list/all", "show public/strict", "permissions show q", "certificates list"];
  const seen = [...commands, ...PLACES.map((name) => ["peek", name, "--all"])].map((command) => json(command, { env }));
  return JSON.parse(
    JSON.stringify(seen, (key, value) => (key === "LookupId" || key === "OldestAge" ? undefined : value)),
  );
}

describe("mqoa export and import", () => {
  const home = useFreshHome();
  const path = (name) => join(home.path, name);
  const other = (name = "other") => ({ MQOA_HOME: path(name), MQOA_COMPUTER_NAME: "" });
  const exported = () => run("export -").bytes;

  function largeExport() {
    create();
    ok("send q --lines", { input: Array.from({ length: 3000 }, (_, index) => String(index).padEnd(500)).join("\n") });
    return exported();
  }

  it("carries everything, with private bodies still encrypted", () => {
    fillStore();
    expect(json(`export ${path("e")}`)[0]).to.include({
      Computer: "testbox",
      QueueCount: 3,
      MessageCount: 7,
      PrivateMessageCount: 1,
    });
    expect(statSync(path("e")).mode & 0o777).to.equal(0o600);
    expect(readFileSync(path("e")).includes(Buffer.from("top secret", "utf16le"))).to.equal(false);
    const env = other();
    expect(run(`import ${path("e")}`, { env }).err).to.include("keys");
    fails("receive q", 1, "key", { env });
    cpSync(path("keys"), path("other/keys"), { recursive: true });
    expect(picture(env)).to.deep.equal(picture());
    ok("receive public/strict", { env });
    expect(json("receive admin", { env })[0].MsgClassName).to.equal("MQMSG_CLASS_ACK_RECEIVE");
  });

  it("reuses no message id or queue number, even of those given out after the export", () => {
    const { queue } = filled(["a"]);
    const input = exported();
    const [later, laterQueue] = [send(queue, "b"), create("later")];
    const env = other();
    ok("import -", { env, input });
    const id = Buffer.from(ok("send q -b c", { env }).trim(), "hex");
    expect(id.subarray(0, 16)).to.deep.equal(later.Id.subarray(0, 16));
    expect(id.readUInt32LE(16)).to.be.above(later.Id.readUInt32LE(16));
    expect(json("create new", { env })[0].FormatName > laterQueue.FormatName).to.equal(true);
  });

  it("copies one moment of a live store, in which a locked message is not yet received", async () => {
    largeExport();
    const [queue, moved] = [".\\private$\\q", create("moved")];
    const strict = create("strict", { transactional: true });
    send(strict, "locked", 3);
    const transaction = begin();
    open(strict, RECEIVE).Receive(transaction);
    const { child, exited } = start("export -");
    const chunks = [];
    for await (const chunk of child.stdout) if (chunks.push(chunk) === 1) ok("move q moved --all");
    expect([await exited, labels(queue).length, contents(moved).length]).to.deep.equal([0, 0, 3000]);
    transaction.Commit();
    ok("import -", { env: other(), input: Buffer.concat(chunks) });
    expect(
      json("list", { env: other() })
        .slice(0, 3)
        .map((row) => [row.Name, row.MessageCount]),
    ).to.deep.equal([
      ["moved", 0],
      ["q", 3000],
      ["strict", 1],
    ]);
  });

  it("goes on after a kill with no doubles, and keeps the store shut meanwhile", async () => {
    const input = largeExport();
    const env = other();
    const store = openLocalStore(path("other/store"));
    const { child, exited } = start("import -", env);
    child.stdin.write(input.subarray(0, input.length * 0.8));
    await until(() => store.usage().count > 0);
    child.kill("SIGKILL");
    await exited;
    store.close();
    fails("list", 1, "has not finished", { env });
    expect(json("import -", { env, input })[0].Imported).to.equal(true);
    expect(json("import -", { env, input })[0].Imported).to.equal(false);
    expect(ok("peek q --all --body-only", { env })).to.equal(ok("peek q --all --body-only"));
  });

  it("names what is wrong with a file, and takes another export afterwards", () => {
    const good = largeExport();
    const changed = (at, byte) => Buffer.from(good).fill(byte, at, at + 1);
    const bad = [
      [good.subarray(0, -1), "cut short"],
      [changed(good.length - 1e6, ~good[good.length - 1e6] & 255), "damaged"],
      [changed(16, 2), "format 2"],
      [Buffer.from(good.toString("latin1").replaceAll("\r\n", "\n"), "latin1"), "as text"],
      [Buffer.from(`\ufeff${good.toString("latin1", 0, 1000)}`, "utf16le"), "as text"],
      [gzipSync(good), "unpack"],
      ["", "not a file"],
    ];
    const env = other();
    for (const [input, text] of bad) fails("import -", 1, text, { env, input });
    ok("purge q --yes");
    ok("send q -b only");
    ok("import -", { env, input: exported() });
    expect(ok("receive q --all --body-only", { env })).to.equal("only\n");
  });

  it("overwrites neither a store nor, unasked, a file", () => {
    const { queue } = filled(["a"]);
    ok(`export ${path("e")}`);
    fails(`import ${path("e")}`, 1, "not empty");
    fails(`export ${path("e")}`, 1, "--yes");
    ok(`export ${path("e")} --yes`);
    expect(labels(queue)).to.deep.equal(["a"]);
  });

  it("names the file that it cannot write, and writes through a link", () => {
    const { err } = fails(["export", join(home.path, "missing/backup")], 1, ["missing/backup", "no such file"]);
    expect(err).to.not.include("partial");
    const [real, link] = ["real", "link"].map((name) => join(home.path, name));
    writeFileSync(real, "old");
    symlinkSync(real, link);
    ok(["export", link, "--yes"]);
    expect(readFileSync(real, "latin1")).to.match(/^MQOA export/);
  });

  it("reads format 1", () => {
    const env = other();
    ok(`import ${join(import.meta.dirname, "fixtures/format-1.mqoa")}`, { env });
    // The queue belongs to whoever made the fixture.
    ok(`permissions set orders O:${currentUserSid()}D:(A;;GA;;;WD)`, { env });
    expect(json("receive orders", { env })[0]).to.include({ Label: "first", Body: "hello", Priority: 0 });
  });

  it("knows every table and counter", () => {
    const lib = join(import.meta.dirname, "../../lib");
    const files = readdirSync(lib, { recursive: true }).filter((file) => file.endsWith(".ts"));
    const source = files.map((file) => readFileSync(join(lib, file), "utf8")).join("\n");
    const found = (pattern) => [...new Set([...source.matchAll(pattern)].map((match) => match[1]))];
    const advice = "list it in lib/cli/archive/tables.ts";
    expect(found(/new Table<[^(]*\(\s*"([^"]+)"/g), advice).to.have.members([...CARRIED_TABLES, ...LEFT_TABLES]);
    expect(found(/\.reserve\("([^"]+)"/g), advice).to.have.members(Object.keys(COUNTER_GAPS));
  });

  describe("with PostgreSQL", () => {
    let cluster;
    before(async function () {
      cluster = await clusterOrSkip(this);
    });
    after(() => cluster?.remove());

    it("moves a queue manager there and back", () => {
      fillStore();
      const there = { ...other("there"), MQOA_STORE: cluster.fresh(), MQOA_KEYS: path("keys") };
      const back = { ...other("back"), MQOA_KEYS: path("keys") };
      ok("import -", { env: there, input: exported() });
      ok("import -", { env: back, input: run("export -", { env: there }).bytes });
      expect(picture(back)).to.deep.equal(picture());
      expect(json("receive q", { env: there })[0].Body).to.equal("top secret");
    });
  });

  describe("between computers", () => {
    const network = new Network();
    afterEach(() => network.close());

    it("delivers exactly once what was in flight when the sender moved", async () => {
      const [alpha, beta, moved] = ["alpha", "beta", "alpha"].map((name) => network.computer(name));
      const name = NAMES.binary("beta", "orders");
      beta.create("private$\\orders", { transactional: true });
      const filler = alpha.create("private$\\filler").FormatName;
      const sendSome = (computer, labels) => {
        for (const Label of labels) {
          // Other traffic leaves gaps among the keys, which the new store does not have.
          for (let i = 0; i < 5; i++) computer.send(filler);
          computer.send(name, { Label }, 3);
        }
      };
      await beta.serve();
      const link = new FaultyLink(() => beta.ports.tcp);
      network.atClose(() => link.close());
      const service = await alpha.serve({ peers: [beta.asPeer({ tcp: await network.listen(link.server) })] });
      sendSome(alpha, "a");
      await until(() => beta.count("private$\\orders") === 1 && alpha.manager.store.usage().count === 5);
      link.after(0).then((spring) => spring("lost acknowledgments"));
      sendSome(alpha, "bcd");
      await until(() => beta.count("private$\\orders") === 4);
      await service.stop();
      sendSome(alpha, "ef");

      const input = run("export -", { env: alpha.settings }).bytes;
      ok("import -", { env: moved.settings, input });
      expect(json("outgoing list", { env: moved.settings })[0].MessageCount).to.equal(5);
      await moved.serve({ peers: [beta.asPeer()] });
      sendSome(moved, "g");
      expect((await beta.receive("private$\\orders", 7)).map(({ Label }) => Label).join("")).to.equal("abcdefg");
    });
  });
});

describe("mqoa check", () => {
  const home = useFreshHome();

  it("finds damage, and salvages only when told to", () => {
    const queue = create();
    for (const Label of ["before", "DAMAGED", "after"]) send(queue, { Label, Delivery: 1 });
    shutdown();
    expect(json("check")).to.deep.equal([{ MessageCount: 3, Damage: [], Salvaged: false }]);
    for (const name of readdirSync(join(home.path, "store"))) {
      const file = join(home.path, "store", name);
      const bytes = readFileSync(file);
      if (bytes.includes("DAMAGED"))
        writeFileSync(file, bytes.fill("?", bytes.indexOf("DAMAGED"), bytes.indexOf("DAMAGED") + 1));
    }
    expect(fails("check", 1).out).to.include("--salvage");
    fails("check --salvage", 1, "--yes");
    ok("check --salvage --yes");
    expect(labels(".\\private$\\q")).to.deep.equal(["before", "after"]);
  });
});
