import { expect } from "chai";
import { describe, it } from "mocha";
import { createDistributionList, getDistributionLists, getQueueSecurity, MQSEC_WRITE_MESSAGE } from "mqoa";
import { useFreshHome } from "../support/home.js";
import { create, info, labels, open, RECEIVE, REMOTE, send } from "../support/queues.js";
import { fails, HAS_TERMINAL, json, ok, onTerminal, run } from "./support.js";

describe("the commands for queues", () => {
  useFreshHome();

  it("creates a queue with its settings, and changes only those that are named", () => {
    ok("create orders --transactional --label Orders --journal --quota 100 --priv-level body");
    ok("update orders --no-journal --authenticate");
    expect(json("show orders")[0]).to.include({
      PathName: "testbox\\private$\\orders",
      Label: "Orders",
      IsTransactional: true,
      Journal: 0,
      Authenticate: 1,
      PrivLevel: 2,
      Quota: 100,
      MessageCount: 0,
    });
    expect(info(".\\private$\\orders").Quota).to.equal(100);
  });

  it("passes over a queue that is there only with --if-missing, and only if its mode is right", () => {
    create("q", { Label: "old" });
    fails("create q", 1, "MQ_ERROR_QUEUE_EXISTS");
    expect(json("create q --if-missing --label new")[0]).to.include({ Created: false, Label: "old" });
    fails("create q --if-missing --transactional", 1, "is not transactional");
  });

  it("takes every spelling of a name", () => {
    const queue = create("my/q");
    send(queue, "found");
    const names = [
      "private/my/q",
      "my/q",
      "//./my/q",
      ".\\PRIVATE$\\my/q",
      queue.FormatName,
      "FormatName:DIRECT=OS:testbox\\private$\\my/q",
    ];
    for (const name of names) expect(json(["peek", name])[0].Label, name).to.equal("found");
  });

  it("refuses a path that a shell has stripped of its backslashes", () => {
    fails("create .private$orders", 1, "lost its backslashes");
  });

  it("lists empty, public, system and outgoing queues, with subqueues, journals and the oldest age", () => {
    const queue = create("q", { Journal: 1 });
    create(".\\shared");
    const before = Date.now();
    for (const Priority of [0, 0, 7]) send(queue, { Priority });
    const after = Date.now();
    open(queue, RECEIVE).Receive();
    ok("move q q+poison -n 1");
    ok(["send", REMOTE, "-b", "x"]);
    const askedAt = Date.now();
    const rows = json("list");
    expect(rows.map((row) => [row.Name, row.MessageCount])).to.deep.equal([
      ["q", 2],
      ["public/shared", 0],
      ["system/journal", 0],
      ["system/deadletter", 0],
      ["system/deadxact", 0],
      ["system/refused", 0],
      [`outgoing:${REMOTE}`, 1],
    ]);
    expect(rows[0].JournalMessageCount).to.equal(1);
    expect(rows[0].Subqueues[0]).to.include({ Name: "q+poison", MessageCount: 1 });
    expect(rows[0].OldestAge * 1000).to.be.within(askedAt - after, Date.now() - before);
    expect(ok("list q*")).to.match(/^NAME .*\nq +2 .*\nq\+poison +1 .*\n$/);
  });

  it("deletes and purges nothing without --yes when there is nobody to ask", () => {
    const queue = create();
    send(queue, "kept");
    for (const command of ["delete q", "purge q", "remove q --all"]) fails(command, 1, "--yes", { input: "y\n" });
    expect(labels(queue)).to.deep.equal(["kept"]);
    ok("purge q --yes");
    expect(labels(queue)).to.deep.equal([]);
    ok("delete q --yes");
    fails("show q", 3, "MQ_ERROR_QUEUE_NOT_FOUND");
    ok("delete q --yes --if-exists");
  });

  it("asks on a terminal", function () {
    if (!HAS_TERMINAL) this.skip();
    const queue = create();
    send(queue, "kept");
    const declined = onTerminal("purge q", "\n");
    expect(declined.out).to.include("discard 1 message");
    expect([declined.status, labels(queue)]).to.deep.equal([1, ["kept"]]);
    expect([onTerminal("purge q", "y\n").status, labels(queue)]).to.deep.equal([0, []]);
  });

  it("shows and deletes a list", () => {
    const queue = create();
    createDistributionList("all", [queue.FormatName]);
    expect(json("show list/all")[0].Members).to.deep.equal([queue.FormatName]);
    ok("delete list/all --yes");
    expect(getDistributionLists()).to.deep.equal([]);
  });

  it("pauses, resumes and purges an outgoing queue", () => {
    const name = "//elsewhere.invalid/q";
    ok(`send ${name} -b x`);
    ok(`outgoing pause ${name}`);
    expect(json("outgoing list")[0]).to.include({ FormatName: REMOTE, StateName: "onhold", MessageCount: 1 });
    ok(`outgoing resume ${name}`);
    ok(`purge outgoing:${name} --yes`);
    expect(json(`show outgoing:${name}`)[0]).to.include({ StateName: "nonactive", MessageCount: 0 });
  });

  it("makes no outgoing queue of a mistyped name", () => {
    for (const command of ["peek", "tail", "search", "purge --yes"]) fails(`${command} outgoing://biling/orders`, 3);
    expect(json("outgoing list")).to.deep.equal([]);
  });

  it("lists a queue by any of its names", () => {
    const { FormatName } = create("orders");
    create("other");
    for (const name of ["private/orders", ".\\private$\\Orders", FormatName, "rder"])
      expect(json(["list", name]).map(({ Name }) => Name)).to.deep.equal(["orders"]);
  });

  it("shows the age of a queue's oldest message, in a subqueue too", () => {
    const queue = create();
    const now = Date.now;
    Date.now = () => now() - 1_000_000;
    try {
      send(queue, "old");
    } finally {
      Date.now = now;
    }
    ok("move q q+aside --all");
    send(queue, "new");
    for (const command of ["show q", "show q+aside", "list q"])
      expect(json(command)[0].OldestAge).to.be.within(1000, 1100);
  });

  it("names a file that cannot be read", () => {
    create();
    for (const command of ["send q -f", "send q --lines -f", "apply", "import", "peer add", "remote login"])
      fails(`${command} absent.txt`, 1, ['"absent.txt"', "cannot be read: no such file or directory."]);
  });

  it("grants, denies and revokes rights", () => {
    const queue = create();
    ok("permissions revoke q anonymous");
    ok("permissions grant q group:4242 receive,send");
    const [{ Entries }] = json("permissions deny q user:4343 send");
    expect(Entries.map(({ Type, Sid, Rights }) => `${Type} ${Sid} ${Rights}`)).to.deep.equal([
      "deny S-1-22-1-4343 send",
      `allow S-1-22-1-${process.getuid()} full`,
      "allow S-1-1-0 write",
      "allow S-1-22-2-4242 receive,send",
    ]);
    expect(getQueueSecurity(queue.FormatName).entries[0].rights).to.equal(MQSEC_WRITE_MESSAGE);
    expect(json("permissions set q D:(A;;GA;;;WD)")[0].Sddl).to.match(/D:\(A;;0xf003f;;;WD\)$/);
    fails("permissions grant q user:no-such-user send", 1, "no user");
    fails("permissions grant q everyone fly", 1, "not a right");
  });

  it("gives a queue another owner, and keeps its entries", () => {
    const { FormatName } = create();
    const { entries } = getQueueSecurity(FormatName);
    expect(json("permissions owner q user:4343")[0].Owner).to.equal("S-1-22-1-4343");
    expect(getQueueSecurity(FormatName)).to.deep.include({ owner: "S-1-22-1-4343", entries });
    fails("permissions owner q user:no-such-user", 1, "no user");
    fails("permissions owner none user:4343", 3);
  });

  it("lines up its columns, whatever the width of the characters", () => {
    for (const name of ["ab", "\u6ce8\u6587\u66f8"]) create(name, { Label: "L" });
    expect(ok("list").split("\n").slice(0, 3)).to.deep.equal([
      "NAME               MESSAGES  BYTES  OLDEST  JOURNAL  STATE  LABEL",
      "ab                        0      0       -        0         L",
      "\u6ce8\u6587\u66f8                    0      0       -        0         L",
    ]);
  });

  it("reports a mistake in the arguments like any failure: escaped, and as JSON with --json", () => {
    expect(fails(["list", "--\x1b[2J"], 1).err).to.equal("mqoa: unknown option '--\\u001b[2J'\n");
    expect(fails("lits", 1).err).to.equal("mqoa: unknown command 'lits' (Did you mean list?)\n");
    expect(JSON.parse(fails("receive q --timeout soon --json", 1).err).Error).to.include("'soon' is invalid");
  });

  it("reports a failure as JSON with --json", () => {
    expect(JSON.parse(fails("show nothing --json", 3).err)).to.include({
      Code: "MQ_ERROR_QUEUE_NOT_FOUND",
      Number: -1072824317,
    });
  });

  it("explains a code in each spelling", () => {
    for (const code of ["-1072824317", "3222142979", "0xC00E0003", "&HC00E0003", "c00e0003"]) {
      expect(json(["explain", code])[0], code).to.include({ Name: "MQ_ERROR_QUEUE_NOT_FOUND", Hex: "0xC00E0003" });
    }
    expect(json("explain 32772")[0]).to.include({ Name: "MQMSG_CLASS_NACK_ACCESS_DENIED", Kind: "message class" });
    fails("explain 12345", 1, "not an HRESULT");
  });

  it("gives each command an example and --json", async () => {
    const { Command } = await import("commander");
    const { registerTools } = await import("../../dist/cli/commands/index.js");
    const program = new Command("mqoa");
    registerTools(program);
    const leaves = program.commands.flatMap((each) => (each.commands.length > 0 ? each.commands : each));
    expect(leaves.length).to.be.above(30);
    for (const command of leaves) {
      let help = "";
      command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
      expect(help)
        .to.include("--json")
        .and.to.match(new RegExp(`Example:\\n.*mqoa .*${command.name()}`));
    }
    expect(run("send --help").out).to.include("Example:");
  });
});
