import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect } from "chai";
import { describe, it } from "mocha";
import { getCertificates } from "mqoa";
import { openssl, pemPair } from "../security/support.js";
import { useFreshHome } from "../support/home.js";
import { begin, contents, create, filled, labels, open, RECEIVE, REMOTE, SYSTEM, send } from "../support/queues.js";
import { fails, json, ok, start } from "./support.js";

const REFUSED = `${SYSTEM};REFUSED`;

describe("the commands that handle messages", () => {
  useFreshHome();

  it("moves a message with all its properties, and with no journal copy or acknowledgment", () => {
    const [queue, admin] = [create("q", { Journal: 1 }), create("admin")];
    create("other");
    send(queue, {
      Label: "a",
      Body: "secret",
      Priority: 5,
      MaxTimeToReceive: 900,
      AuthLevel: 1,
      PrivLevel: 3,
      Ack: 14,
      AdminQueueInfo: admin,
    });
    const [{ LookupId, ArrivedTime, ...before }] = json("peek q");
    ok(`move q other ${LookupId}`);
    expect(json("peek other")[0]).to.include({ ...before, Body: "secret", IsAuthenticated: true });
    expect([labels(queue), labels(`${queue.FormatName};JOURNAL`), labels(admin)]).to.deep.equal([[], [], []]);
  });

  it("moves to a transactional queue and back", () => {
    const { queue } = filled(["a", "b"]);
    const other = create("other", { transactional: true });
    ok("move q other --all");
    expect(contents(other).map((each) => [each.Label, each.Delivery, each.IsFirstInTransaction])).to.deep.equal([
      ["a", 1, 1],
      ["b", 1, 1],
    ]);
    ok("move other q --all");
    expect(labels(queue)).to.deep.equal(["a", "b"]);
  });

  it("moves poison messages aside and back", () => {
    const { queue, reader } = filled(["bad", "good"], { transactional: true });
    const transaction = begin();
    reader.Receive(transaction);
    transaction.Abort();
    ok("move q q+poison --min-aborts 1");
    expect([labels(queue), labels(`${queue.FormatName};poison`)]).to.deep.equal([["good"], ["bad"]]);
    ok("move q+poison q --all");
    expect(labels(queue)).to.deep.equal(["good", "bad"]);
  });

  it("refuses to move messages to where they are, under any name", () => {
    const { queue } = filled(["aside", "stays"]);
    ok("move q q+poison --count 1");
    ok(["send", REMOTE, "-b", "x"]);
    const before = json("peek q");
    for (const names of [
      ["q", "q"],
      ["Q", queue.FormatName],
      ["q+poison", ".\\private$\\q;POISON"],
      [`outgoing:${REMOTE}`, REMOTE],
    ])
      fails(["move", ...names, "--all"], 1, "already");
    expect(json("peek q")).to.deep.equal(before);
  });

  it("keeps the count of aborts in a subqueue, and starts it afresh on the way back", () => {
    const { reader } = filled(["bad"], { transactional: true });
    const transaction = begin();
    reader.Receive(transaction);
    transaction.Abort();
    const [{ Id }] = json("peek q");
    ok("move q q+a --all");
    ok("move q+a q+b --all");
    expect(json("peek q+b")[0]).to.include({ Id, AbortCount: 1 });
    ok("move q+b q --all");
    expect(json("peek q")[0]).to.include({ Id, AbortCount: 0 });
  });

  it("says how many it had copied when it is interrupted", async () => {
    const [, other] = [create(), create("other")];
    ok("send q --lines", { input: "x\n".repeat(50_000) });
    // Signing makes it last.
    const { child, exited } = start("copy q other --all --sign");
    const complaint = text(child.stderr);
    open(other, RECEIVE).Peek();
    child.kill("SIGINT");
    expect(await exited).to.equal("SIGINT");
    expect(await complaint).to.include(`having copied ${json("show other")[0].MessageCount} messages`);
  });

  it("leaves in the source what the target refuses, and says why", () => {
    const queue = create();
    const small = create("small", { Quota: 1 });
    send(queue, { Label: "large", Body: Buffer.alloc(2000) });
    send(queue, "small");
    for (const command of ["copy q small", "resend q --to small --label large", "move q small"])
      fails(`${command} --all`, 1, "Quota");
    expect([labels(queue), labels(small), labels(REFUSED)]).to.deep.equal([["large"], ["small", "small"], []]);
  });

  it("copies to the same queue once, as new messages", () => {
    const queue = create();
    ok("send q --lines", { input: "x\n".repeat(2500) });
    expect(json("copy q q --all")[0].Copied).to.equal(2500);
    expect(new Set(contents(queue).map(({ Id }) => Id.toString("hex"))).size).to.equal(5000);
  });

  it("needs a choice of messages, which empty text is not", () => {
    const { queue } = filled(["a", "b", "c"]);
    fails("remove q --yes", 1, "--all");
    fails(["remove", "q", "--yes", "--label", ""], 1, "--all");
    ok("remove q --label B --yes");
    fails(`remove q ${contents(queue)[0].LookupId} 999 --yes`, 2, "999");
    expect(labels(queue)).to.deep.equal(["c"]);
  });

  it("does not pass over empty text when other options choose too", () => {
    const queue = create();
    send(queue, { Label: "keep" });
    fails(["remove", "q", "--label", "", "--older-than", "0s", "--yes"], 1, "--label is empty");
    fails(["remove", "q", "--text", "", "--count", "1", "--yes"], 1, "--text is empty");
    expect(ok("peek q")).to.include("keep");
  });

  it("leaves a locked message alone", () => {
    const { queue, reader } = filled(["locked", "free"], { transactional: true });
    const other = create("other");
    const transaction = begin();
    reader.ReceiveByLookupIdAllowPeek(contents(queue)[0].LookupId, transaction);
    fails(`move q other ${contents(queue)[0].LookupId}`, 2, "locked");
    ok("move q other --all");
    transaction.Abort();
    expect([labels(queue), labels(other)]).to.deep.equal([["locked"], ["free"]]);
  });

  it("neither loses nor doubles a message when movers and a receiver compete", async () => {
    const [queue, ...targets] = [create(), create("a"), create("b")];
    const all = Array.from({ length: 6000 }, (_, index) => String(index));
    ok("send q --json-lines", { input: all.map((Label) => JSON.stringify({ Label })).join("\n") });
    const reader = open(queue, RECEIVE);
    const received = [];
    const receiving = setInterval(() => received.push(reader.ReceiveLastByLookupId()?.Label), 1);
    await Promise.all([start("move q a --all").exited, start("resend q --to b --all").exited]);
    clearInterval(receiving);
    const found = [...received.filter(Boolean), ...targets.flatMap((target) => labels(target))];
    expect(found.sort((a, b) => a - b)).to.deep.equal(all);
  });

  it("lists refused messages with their reasons, and resends them in the right mode", () => {
    const [strict, loose] = [create("strict", { transactional: true }), create("loose")];
    send(strict, "plain");
    send(loose, "transactional", 3);
    expect(ok("refused")).to.match(
      /plain +strict +the queue is transactional.*\n.*transactional +loose +the message is transactional/,
    );
    expect(json("refused")[0].MsgClassName).to.equal("MQMSG_CLASS_NACK_NOT_TRANSACTIONAL_MSG");
    ok("refused --resend --all");
    expect([labels(strict), labels(loose), labels(REFUSED)]).to.deep.equal([["plain"], ["transactional"], []]);
    expect(contents(strict)[0].MsgClass).to.equal(0);
  });

  it("resends an expired message with its whole time to live, still private", () => {
    const queue = create();
    const now = Date.now;
    Date.now = () => now() - 1_000_000;
    try {
      send(queue, { Body: "late", MaxTimeToReceive: 600, Journal: 1, PrivLevel: 3 });
    } finally {
      Date.now = now;
    }
    ok("resend system/deadletter --all");
    expect(contents(queue)[0]).to.include({ Body: "late", PrivLevel: 3 });
    expect(contents(queue)[0].MaxTimeToReceive).to.be.within(500, 600);
  });

  it("keeps a refused message whose queue still refuses it or has gone, and signs only when asked", () => {
    const [signed, gone] = [create("signed", { Authenticate: 1 }), create("gone", { Authenticate: 1 })];
    send(signed, "a");
    send(gone, "b");
    gone.Delete();
    fails("refused --resend --all", 1, ["only authenticated", "not found"]);
    expect(labels(REFUSED)).to.deep.equal(["a", "b"]);
    fails("refused --resend --all --sign", 1, "not found");
    expect([labels(signed), labels(REFUSED)]).to.deep.equal([["a"], ["b"]]);
  });

  it("moves a message to another computer's outgoing queue, and takes it back", () => {
    const { queue } = filled(["a"], { transactional: true });
    ok(["move", "q", REMOTE, "--all"]);
    expect(json(["peek", `outgoing:${REMOTE}`])[0]).to.include({
      DestinationQueueInfo: REMOTE,
      IsFirstInTransaction: true,
    });
    ok(["move", `outgoing:${REMOTE}`, "q", "--all"]);
    expect(labels(queue)).to.deep.equal(["a"]);
  });
});

describe("mqoa certificates", () => {
  const home = useFreshHome();

  it("shows, trusts, revokes and renews", () => {
    const input = ok("certificates show", { env: { MQOA_HOME: `${home.path}/partner` } });
    const [{ Fingerprint, IsTrusted }] = json("certificates trust -", { input });
    expect([IsTrusted, getCertificates()[0].Fingerprint]).to.deep.equal([true, Fingerprint]);
    fails(`certificates revoke ${Fingerprint}`, 1, "--yes");
    ok(`certificates revoke ${Fingerprint} --yes`);
    expect(ok("certificates list")).to.match(new RegExp(`${Fingerprint} .* revoked`));
    expect(json("certificates renew --key-type P-256 --yes")[0]).to.include({ KeyType: "P-256", Personal: "internal" });
  });

  it("imports a certificate with its key, apart or in PKCS #12", () => {
    const saved = (name, contents) => {
      writeFileSync(join(home.path, name), contents);
      return join(home.path, name);
    };
    ok("create q");
    const [first, second] = [pemPair("First"), pemPair("Second")];
    const importFirst = (key) => [
      "certificates",
      "import",
      saved("pem", first.certificate),
      "--key",
      saved("key", key),
    ];
    fails(importFirst(second.key), 1, "key");
    ok(importFirst(first.key));
    const archive = saved("pfx", openssl("pkcs12 -export -in certificate -inkey key -passout pass:s3", second).output);
    const importSecond = ["certificates", "import", archive, "--passphrase-file", "-"];
    fails(importSecond, 1, "passphrase", { input: "wrong\n" });
    ok(importSecond, { input: "\ufeffs3\r\n" });
    const imported = getCertificates().filter(({ Personal }) => Personal === "imported");
    expect(imported.map(({ Subject }) => Subject)).to.have.members(["CN=First", "CN=Second"]);
  });

  it("rotates the key, and still opens the messages that wait", () => {
    send(create(), { Body: "old", PrivLevel: 3 });
    ok("certificates rotate-key");
    expect(ok("receive q --body-only")).to.equal("old\n");
  });
});
