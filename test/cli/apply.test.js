import { expect } from "chai";
import { describe, it } from "mocha";
import { currentUserSid, getDistributionList, getQueueSddl } from "mqoa";
import { useFreshHome } from "../support/home.js";
import { create, info, labels, send } from "../support/queues.js";
import { fails, json, ok } from "./support.js";

const FILE = `# Billing
Queues:
  - Name: 007
    Label: Café
    IsTransactional: yes
    Quota: 2048
    Permissions:
      - Allow: everyone
        Rights: [send]
      - Deny: user:4242
        Rights: send, peek
  - name: public/audit
    JOURNAL: true
Lists:
  - Name: all
    Members: [list/inner, public/audit]
  - Name: inner
    Members: public/audit
`;

const names = () => json("list").flatMap(({ Kind, Name }) => (Kind === "system" ? [] : Name));

describe("mqoa apply", () => {
  useFreshHome();

  it("makes what is declared, and then has nothing to do", () => {
    const planned = json("apply - --dry-run", { input: FILE });
    expect(planned.map(({ Action, Name }) => `${Action} ${Name}`)).to.deep.equal([
      "create 007",
      "create public/audit",
      "create list/all",
      "create list/inner",
    ]);
    expect(names()).to.deep.equal([]);
    expect(json("apply -", { input: FILE })).to.deep.equal(planned);
    const queue = info(".\\private$\\007");
    expect(queue).to.include({ Label: "Café", IsTransactional2: true, Quota: 2048 });
    const me = currentUserSid();
    expect(getQueueSddl(queue.FormatName)).to.equal(
      `O:${me}D:(A;;0xf003f;;;${me})(D;;0x6;;;S-1-22-1-4242)(A;;0x4;;;WD)`,
    );
    expect(getDistributionList("all").Members).to.deep.equal([
      getDistributionList("inner").FormatName,
      info(".\\audit").FormatName,
    ]);
    expect(json("apply -", { input: FILE })).to.deep.equal([]);
  });

  it("reads the file as Windows saves it, and as JSON", () => {
    const expected = ok("apply - -n", { input: FILE });
    const crlf = FILE.replaceAll("\n", "\r\n");
    for (const input of [`\ufeff${crlf}`, Buffer.from(`\ufeff${crlf}`, "utf16le")])
      expect(ok("apply - -n", { input })).to.equal(expected);
    fails("apply -", 1, "--encoding", { input: Buffer.from(crlf, "latin1") });
    const input = JSON.stringify({ queues: [{ Name: ".\\private$\\a", Journal: true, Label: null }] }, null, "\t");
    expect(json("apply -", { input })[0].Changes).to.deep.equal({ Journal: true });
  });

  it("changes what differs, and leaves other settings, queues and messages alone", () => {
    const queue = create("q", { Label: "kept", Quota: 5 });
    create("other");
    send(queue, "a");
    expect(json("apply -", { input: "Queues: [{ Name: ' Q ', Quota: none, JournalQuota: -1.0 }]" })).to.deep.equal([
      { Action: "update", Name: "Q", Changes: { Quota: -1 } },
    ]);
    expect(info(queue.FormatName)).to.include({ Label: "kept", Quota: -1 });
    expect([names(), labels(queue)]).to.deep.equal([["other", "q"], ["a"]]);
  });

  it("deletes only with --yes", () => {
    send(create(), "a");
    const input = "Queues: [{ Name: new }, { Name: q, Absent: true }]";
    fails("apply -", 1, ["with its 1 message", "--yes"], { input });
    expect(names()).to.deep.equal(["q"]);
    ok("apply - --yes", { input });
    expect(names()).to.deep.equal(["new"]);
  });

  it("changes nothing if there is a mistake anywhere", () => {
    create();
    const mistakes = {
      "{ Name: b, Jornal: true }]": 'Queue 2 has the key "Jornal"',
      "{ Name: b, Quota: 1.024 }]": 'Quota cannot be "1.024"',
      "{ Name: q, IsTransactional: true }]": "cannot be changed",
      "{ Name: private/A }]": "declared twice",
      "{ Name: b, MulticastAddress: nowhere }]": "MulticastAddress",
      "{ Name: b, Permissions: [{ Allow: everyone }] }]": "has no Rights",
      "]\nLists: [{ Name: 'a,b', Members: [] }]": "a,b",
      "{ Name: b ]": "line 1",
    };
    for (const [rest, text] of Object.entries(mistakes))
      fails("apply -", 1, text, { input: `Queues: [{ Name: a }, ${rest}` });
    fails("apply -", 3, "typo", { input: "Queues: [{ Name: a }]\nLists: [{ Name: l, Members: [typo] }]" });
    expect(names()).to.deep.equal(["q"]);
  });
});
