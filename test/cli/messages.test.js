import { once } from "node:events";
import { closeSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect } from "chai";
import { describe, it } from "mocha";
import { VARENUM, Variant } from "mqoa";
import { useFreshHome } from "../support/home.js";
import { clusterOrSkip } from "../support/postgres.js";
import { contents, create, filled, labels, open, RECEIVE, SYSTEM, send } from "../support/queues.js";
import { fails, HAS_TERMINAL, json, ok, onTerminal, parsed, run, start } from "./support.js";

const numbers = (count) => Array.from({ length: count }, (_, index) => String(index));

describe("mqoa send", () => {
  const home = useFreshHome();

  it("sets the properties, and prints the Id", () => {
    const [queue, admin] = [create(), create("admin")];
    const correlation = "ab".repeat(20);
    const id = ok(
      `send q -b héllo -l Order -p 6 --recoverable --dead-letter --time-to-receive 2h --app-specific -5 --ack pos-arrival --admin-queue admin --response-queue admin --correlation-id ${correlation} --extension 0102 --sign --encrypt`,
    );
    const [message] = contents(queue);
    expect(message).to.include({
      Body: "héllo",
      Label: "Order",
      Priority: 6,
      Delivery: 1,
      Journal: 1,
      AppSpecific: -5,
      IsAuthenticated2: true,
      PrivLevel: 3,
    });
    expect(message.MaxTimeToReceive).to.be.within(7100, 7200);
    expect([message.Id, message.CorrelationId, message.Extension].map((bytes) => bytes.toString("hex"))).to.deep.equal([
      id.trim(),
      correlation,
      "0102",
    ]);
    expect(message.ResponseQueueInfo.FormatName).to.equal(admin.FormatName);
    expect(labels(admin)).to.deep.equal(["Order"]);
  });

  it("uses the queue's transactional mode, and fails when the queue refuses", () => {
    const queue = create("q", { transactional: true });
    create("signed", { Authenticate: 1 });
    ok("send q -b x");
    expect(contents(queue)[0]).to.include({ IsFirstInTransaction: 1, IsLastInTransaction: 1 });
    fails("send signed -b x", 1, "only authenticated");
    expect(labels(`${SYSTEM};REFUSED`)).to.deep.equal([]);
  });

  it("reads text as Windows saves it, and guesses nothing", () => {
    const queue = create();
    const file = join(home.path, "body.txt");
    for (const bytes of [Buffer.from("\ufeffcafé"), Buffer.from("\ufeffcafé", "utf16le")]) {
      writeFileSync(file, bytes);
      ok(`send q -f ${file}`);
    }
    const input = Buffer.from("café", "latin1");
    fails("send q", 1, ["--encoding", "--bytes"], { input });
    ok("send q --encoding windows-1252", { input });
    ok("send q --bytes", { input });
    expect(contents(queue).map(({ Body }) => Body)).to.deep.equal(["café", "café", "café", input]);
  });

  it("refuses a number that JSON has rounded", () => {
    create();
    fails("send q --json-lines", 1, "lost digits", { input: '{"Body":12345678901234567891}' });
  });

  it("refuses a body over the limit", () => {
    create();
    fails("send q --bytes", 1, "limit", { input: Buffer.alloc(5 * 2 ** 20) });
  });

  it("sends lines with any line ends, and property names in any case", () => {
    const queue = create();
    ok("send q --json-lines -p 3", {
      input: Buffer.from('\ufeff{"label":"a","Priority":7}\r\n\r\n{"LABEL":"b"}\r{"Label":"c"}', "utf16le"),
    });
    ok("send q --lines -l d", { input: "one\r\n" });
    expect(contents(queue).map(({ Label, Priority }) => Label + Priority)).to.deep.equal(["a3", "b3", "c3", "d3"]);
    expect(contents(queue)[3].Body).to.equal("one");
  });

  it("splits --body at any line end, and names an encoding that it does not know", () => {
    create();
    ok(["send", "q", "--lines", "--body", "a\r\nb\rc"]);
    expect(json("peek q --all").map(({ Body }) => Body)).to.deep.equal(["a", "b", "c"]);
    fails("send q --encoding ansi", 1, 'no encoding named "ansi"', { input: "x" });
  });

  it("stops at a bad line, having sent exactly those before it", () => {
    const queue = create();
    const input = '{"Label":"a"}\n\n{"Lable":"b"}\n{"Label":"c"}\n';
    fails("send q --json-lines", 1, ["line 3, having sent 1 message", '"Lable"'], { input });
    expect(labels(queue)).to.deep.equal(["a"]);
  });

  it("says how far it got when it is interrupted, and sends no part of a line", async () => {
    const queue = create();
    for (const signal of ["SIGINT", "SIGTERM"]) {
      const { child, exited } = start("send q --lines --json");
      const complaint = text(child.stderr);
      child.stdin.write("a\n\nb\ncut sh");
      const reader = open(queue, RECEIVE);
      expect([reader.Receive().Body, reader.Receive().Body]).to.deep.equal(["a", "b"]);
      child.kill(signal);
      child.stdin.end();
      expect(await exited).to.equal(signal);
      expect(JSON.parse(await complaint).Error).to.include("Stopped at line 4, having sent 2 messages");
      expect(contents(queue)).to.deep.equal([]);
    }
  });

  it("stops at the line that fills the queue", () => {
    const queue = create("q", { Quota: 1 });
    const { err } = fails("send q --lines", 1, "Quota", { input: numbers(50).join("\n") });
    const sent = contents(queue).map(({ Body }) => Body);
    expect(sent).to.deep.equal(numbers(sent.length)).and.not.to.be.empty;
    expect(err).to.include(`line ${sent.length + 1}, having sent ${sent.length} messages`);
  });
});

describe("the commands that read", () => {
  const home = useFreshHome();

  it("tells no message from a failure and from no queue", () => {
    create();
    for (const command of ["receive q -t 10", "peek q", "tail q", "search q x", "move q q+a --all"]) fails(command, 2);
    fails("receive other", 3);
    fails("receive q --count many", 1);
  });

  it("decodes bodies, in a form that send takes back byte for byte", () => {
    const [queue, copies] = [create(), create("copies")];
    const bodies = [
      ["text \ud800", "text \ud800", "utf-16"],
      [Buffer.from("<a>é</a>"), "<a>é</a>", "utf-8"],
      [Buffer.from("Привет", "utf16le"), "Привет", "utf-16"],
      [Buffer.from([0xde, 0xad, 0xbe, 0xef]), "deadbeef", "hex"],
      [new Variant(VARENUM.VT_I2, 7), 7, "value"],
      [new Variant(VARENUM.VT_CY, "922337203685477.5807"), "922337203685477.5807", "value"],
      [new Date(1e12), "2001-09-09T01:46:40.000Z", "value"],
      [Number.POSITIVE_INFINITY, "000000000000f07f", "hex"],
    ];
    for (const [Body] of bodies) send(queue, { Body });
    const input = ok("peek q --all --json");
    expect(parsed(input).map((each) => [each.Body, each.BodyEncoding])).to.deep.equal(
      bodies.map((each) => each.slice(1)),
    );
    expect(parsed(input).map((each) => each.LookupId)).to.deep.equal(contents(queue).map((each) => each.LookupId));
    ok("send copies --json-lines", { input });
    expect(contents(copies).map((each) => each.TypedBody)).to.deep.equal(contents(queue).map((each) => each.TypedBody));
  });

  it("prints each message's own properties, whatever its neighbours have", () => {
    const queue = create();
    const Extension = Buffer.from([1]);
    for (const each of [{}, { Extension }, {}, { Trace: 1 }, { Trace: 1, AppSpecific: 2 }, { Body: 5 }])
      send(queue, each);
    expect(json("peek q --all")).to.have.length(6).and.to.deep.equal(json("search q"));
  });

  it("writes a byte array as it is with --body-only", () => {
    const Body = Buffer.from([0, 27, 255, 10]);
    send(create(), { Body });
    expect(run("receive q --body-only").bytes).to.deep.equal(Body);
  });

  it("prints no control character", () => {
    const nasty = "a\x1b[2J\x9b\u202e\rz";
    send(create("q", { Label: nasty }), { Label: nasty, Body: `${nasty}\r\n\tnext` });
    const outputs = ["peek q", "peek q -v", "peek q --json", "search q", "list", "show q"].map((command) =>
      ok(command),
    );
    if (HAS_TERMINAL) outputs.push(onTerminal("peek q --body-only").out.replaceAll("\r\n", "\n"));
    for (const output of outputs)
      expect(output)
        .to.include("a\\u001b[2J\\u009b\\u202e")
        .and.not.to.match(/[^\P{Cc}\n\t]|\u202e/u);
    expect(outputs[0]).to.include("z\n\tnext\n");
  });

  it("receives one, a count, a lookup id or all, with journal copies", () => {
    const { queue } = filled(["a", "b", "c", "d", "e"], { Journal: 1 });
    const { LookupId } = contents(queue)[3];
    const got = ["", " -n 2", ` --lookup-id ${LookupId}`, " --all"].map((options) =>
      json(`receive q${options}`)
        .map(({ Label }) => Label)
        .join(""),
    );
    expect(got).to.deep.equal(["a", "bc", "d", "e"]);
    expect([labels(queue), labels(`${queue.FormatName};JOURNAL`).length]).to.deep.equal([[], 5]);
  });

  it("loses nothing to a broken pipe, and counts no abort", async () => {
    const { queue } = filled(["a", "b"]);
    const { child, exited } = start("receive q --all");
    child.stdout.destroy();
    expect(await exited).to.equal(141);
    expect(contents(queue).map((each) => each.Label + each.AbortCount)).to.deep.equal(["a0", "b0"]);
  });

  it("loses nothing to a full disk", () => {
    const { queue } = filled(["a"]);
    const full = openSync("/dev/full", "w");
    fails("receive q", 1, "ENOSPC", { stdio: ["pipe", full, "pipe"] });
    closeSync(full);
    expect(labels(queue)).to.deep.equal(["a"]);
  });

  it("loses nothing when it is killed while writing", async () => {
    const queue = create();
    send(queue, { Label: "large", Body: "x".repeat(2_000_000) });
    const { child, exited } = start("receive q");
    await once(child.stdout, "readable");
    child.kill("SIGKILL");
    await exited;
    expect(json("receive q -t 20s")[0].Label).to.equal("large");
  });

  it("receives into a file", () => {
    filled(["a"], { transactional: true });
    const file = join(home.path, "out");
    const descriptor = openSync(file, "w");
    ok("receive q --json", { stdio: ["pipe", descriptor, "pipe"] });
    closeSync(descriptor);
    expect(JSON.parse(readFileSync(file)).Label).to.equal("a");
  });

  it("follows a queue until SIGTERM", async () => {
    const queue = create();
    const follower = start("receive q --follow --json");
    for (const label of ["a", "b"]) {
      send(queue, label);
      expect((await follower.next()).Label).to.equal(label);
    }
    follower.child.kill("SIGTERM");
    expect([await follower.exited, labels(queue)]).to.deep.equal([0, []]);
  });

  it("tails in the order of arrival, whatever the priority", async () => {
    const queue = create();
    for (const [Label, Priority] of [
      ["a", 3],
      ["b", 0],
      ["c", 7],
    ])
      send(queue, { Label, Priority });
    const follower = start("tail q -n 2 -f --json");
    const seen = [await follower.next(), await follower.next()];
    for (const [Label, Priority] of [
      ["d", 0],
      ["e", 5],
      ["f", 0],
    ])
      send(queue, { Label, Priority });
    while (seen.length < 5) seen.push(await follower.next());
    follower.child.kill("SIGINT");
    expect([await follower.exited, seen.map(({ Label }) => Label).join("")]).to.deep.equal([0, "bcdef"]);
    expect(labels(queue)).to.have.length(6);
  });

  it("tails many messages of several priorities", () => {
    create();
    const lines = numbers(2000).map((Label) => JSON.stringify({ Label, Priority: Label % 7 ? 3 : Label % 5 }));
    ok("send q --json-lines", { input: lines.join("\n") });
    expect(json("tail q -n 1500").map(({ Label }) => Label)).to.deep.equal(numbers(2000).slice(500));
    expect(ok("tail q -n 0")).to.equal("");
  });

  it("finds text in a binary body, and takes no short number for its hex", () => {
    const queue = create();
    const binary = (...parts) => Buffer.concat([Buffer.from([0xff, 1]), ...parts, Buffer.from([1])]);
    send(queue, { Label: "narrow", Body: binary(Buffer.from("MÜLLER (a+b)")) });
    send(queue, { Label: "wide", Body: binary(Buffer.from("Müller (A+B)", "utf16le")) });
    send(queue, { Label: "other", Body: binary(Buffer.from("2024deadbeef", "hex")) });
    const found = (part) => parsed(run(["search", "q", "--body", part, "--json"]).out).map(({ Label }) => Label);
    expect(["müller (a+b", "2024", "DEADBEEF", "4deadbee"].map(found)).to.deep.equal([
      ["narrow", "wide"],
      [],
      ["other"],
      [],
    ]);
  });

  it("receives from PostgreSQL in order, and no more than was asked for", async function () {
    const cluster = await clusterOrSkip(this);
    try {
      const env = { MQOA_STORE: cluster.fresh() };
      ok("create q", { env });
      ok("send q --lines", { env, input: numbers(1500).join("\n") });
      const received = (amount) => json(`receive q ${amount}`, { env }).map(({ Body }) => Body);
      expect(received("-n 1130")).to.deep.equal(numbers(1130));
      expect(received("--all")).to.deep.equal(numbers(1500).slice(1130));
    } finally {
      cluster.remove();
    }
  });

  it("searches labels and bodies of every kind, past the first batch", () => {
    const { queue } = filled(numbers(1200));
    send(queue, { Label: "ACME Ltd" });
    send(queue, { Label: "private", Body: "for Acme", PrivLevel: 3 });
    send(queue, { Label: "binary", Body: Buffer.from("\xff\0acme", "latin1"), AppSpecific: 9 });
    expect(json("search q acme").map(({ Label }) => Label)).to.deep.equal(["ACME Ltd", "private", "binary"]);
    expect(json("search q --app-specific 9").map(({ Label }) => Label)).to.deep.equal(["binary"]);
    expect(json("search q").length).to.equal(1203);
    fails("search q --older-than 1h", 2);
    fails("search q --older-than 5", 1, "such as");
  });
});
