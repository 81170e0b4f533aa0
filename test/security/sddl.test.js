import { expect } from "chai";
import fc from "fast-check";
import { describe, it } from "mocha";
import { checkSecurityChange } from "../../dist/security/descriptor.js";
import { sidFromBytes, sidToBytes } from "../../dist/security/identity.js";
import { parseSddl, toSddl } from "../../dist/security/sddl.js";
import { expectError } from "./support.js";

const ILLEGAL = "MQ_ERROR_ILLEGAL_SECURITY_DESCRIPTOR";
const sids = fc.oneof(
  fc.constantFrom("S-1-1-0", "S-1-5-7", "S-1-5-32-544"),
  fc
    .tuple(fc.bigInt(0n, 2n ** 48n - 1n), fc.array(fc.nat(2 ** 32 - 1), { maxLength: 15 }))
    .map(([authority, parts]) => ["S-1", authority, ...parts].join("-")),
);

describe("SIDs", () => {
  it("have Windows' binary form", () => {
    expect(sidToBytes("S-1-5-32-544").toString("hex")).to.equal("01020000000000052000000020020000");
    fc.assert(
      fc.property(sids, (sid) => sidFromBytes(sidToBytes(sid)) === sid),
      { seed: 1 },
    );
  });

  it("are read only from exactly one SID", () => {
    const bytes = sidToBytes("S-1-22-1-1000");
    const wrong = [Buffer.alloc(0), bytes.subarray(0, 15), Buffer.concat([bytes, bytes]), Buffer.alloc(8)];
    expect(wrong.map(sidFromBytes)).to.deep.equal([null, null, null, null]);
  });
});

describe("SDDL", () => {
  it("SEC-1: reads rights as letters, generic rights and numbers", () => {
    const text = `O:BAG:DUD:PAI(D;;CC;;;s-1-22-1-7)(A;CI;CCDCLCSWRPWPSDRCWDWO;;;SY)
      (A;;LCWPRC;;;WD)(A;;GR;;;AU)(A;;0x4;;;AN)(A;CIIO;GA;;;WD)S:AI`;
    expect(parseSddl(text)).to.deep.equal({
      owner: "S-1-5-32-544",
      entries: [
        { type: "deny", sid: "S-1-22-1-7", rights: 1 },
        { type: "allow", sid: "S-1-5-18", rights: 0xf003f },
        { type: "allow", sid: "S-1-1-0", rights: 0x20024 },
        { type: "allow", sid: "S-1-5-11", rights: 0x2002b },
        { type: "allow", sid: "S-1-5-7", rights: 4 },
      ],
    });
  });

  it("tells an empty list from an absent one, and from no control", () => {
    expect(parseSddl("D:")).to.deep.equal({ entries: [] });
    expect(parseSddl("O:WD")).to.deep.equal({ owner: "S-1-1-0" });
    expect(parseSddl("D:NO_ACCESS_CONTROL").entries.map(({ rights }) => rights)).to.deep.equal([0xf003f, 0xf003f]);
  });

  it("reads back whatever it writes", () => {
    const rights = fc.nat().map((bits) => bits & 0xf003f);
    const entries = fc.array(fc.record({ type: fc.constantFrom("allow", "deny"), sid: sids, rights }));
    fc.assert(
      fc.property(sids, entries, (owner, list) => {
        expect(parseSddl(toSddl({ owner, entries: list }))).to.deep.equal({ owner, entries: structuredClone(list) });
      }),
      { seed: 2 },
    );
  });

  for (const [text, cause] of [
    ["", /does not start with/],
    ["D:(A;;FA;;;WD)", /"FA".* not a right of a queue/],
    ["D:(A;;0x100;;;WD)", /rights of entry 1/],
    ["D:(A;;GA;;;DA)", /"DA", not a SID/],
    ["D:(OA;;GA;;;WD)", /not an entry of the form/],
    ["D:(A;;GA;;;WD", /not a list of entries/],
    ["D:D:(A;;GA;;;WD)", /D: twice/],
    ["O:S-1-5-4294967296", /the owner/],
    ["D:S:(AU;FA;GA;;;WD)", /audit/],
    [`D:${"(A;;GA;;;WD)".repeat(2049)}`, /at most 2048/],
  ]) {
    it(`refuses "${text.slice(0, 24)}"`, () => expectError(() => parseSddl(text), ILLEGAL, cause));
  }
});

describe("a descriptor given as an object", () => {
  const entry = { type: "deny", sid: "WD", rights: 4 };
  for (const [value, cause] of [
    [null, /not an object/],
    [{}, /neither/],
    [{ owner: "WD", entires: [] }, /"entires"/],
    [{ entries: entry }, /not an array/],
    [{ entries: [entry, undefined] }, /entry 2 is undefined/],
    [{ entries: [{ ...entry, type: "Deny" }] }, /type of entry 1/],
    [{ entries: [{ ...entry, rights: undefined }] }, /rights of entry 1/],
    [{ entries: [{ ...entry, rights: 2 ** 32 + 4 }] }, /rights of entry 1/],
    [{ entries: [{ ...entry, sid: "alice" }] }, /"alice", not a SID/],
  ]) {
    it(`refuses ${JSON.stringify(value)}`, () => expectError(() => checkSecurityChange(value), ILLEGAL, cause));
  }
});
