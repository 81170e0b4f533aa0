import { expect } from "chai";
import { describe, it } from "mocha";
import {
  Choose,
  Collection,
  Format,
  like,
  Null,
  newArray,
  overwritten,
  resized,
  Str,
  StrConv,
  Switch,
  Val,
} from "mqoa/vb";

const errorNumber = (work) => {
  try {
    work();
  } catch (error) {
    return error.number;
  }
  return 0;
};

describe("VB6's library", () => {
  it("overwrites parts of a text in any order", () => {
    let text = "........";
    const steps = [
      ["ab", 1],
      ["c", 3],
      ["X", 2],
      ["long", 7],
      ["d", 4],
    ].map(([part, start]) => {
      text = overwritten(text, part, start);
      return text;
    });
    expect(steps).to.deep.equal(["ab......", "abc.....", "aXc.....", "aXc...lo", "aXcd..lo"]);
    expect(overwritten("12345678", "e", 5)).to.equal("1234e678");
  });

  it("keeps a Collection's positions while it is drained from the front", () => {
    const items = new Collection();
    for (const letter of "abcde") items.Add(letter, letter);
    items.Remove(1);
    items.Add("x", undefined, "c");
    items.Remove("d");
    expect([[...items].join(""), items.Item(1), errorNumber(() => items.Item(0))]).to.deep.equal(["bxce", "b", 9]);
    for (const item of items) if (item !== "e") items.Remove(1);
    expect([items.Count, items.Item(1)]).to.deep.equal([1, "e"]);
  });

  const moment = new Date(1993, 0, 27, 17, 4, 23);
  for (const [value, pattern, text] of [
    [5459.4, "##,##0.00", "5,459.40"],
    [334.9, "###0.00", "334.90"],
    [5, "0.00%", "500.00%"],
    [0.5, "#.##", ".5"],
    [7, "000", "007"],
    [1234567, "#,##0,", "1,235"],
    [-5, "$#,##0;($#,##0)", "($5)"],
    [0, '0;-0;"Zero"', "Zero"],
    [-1234.5, "Currency", "($1,234.50)"],
    [12345, "Scientific", "1.23E+04"],
    [5551234, "000-0000", "555-1234"],
    [2, "Yes/No", "Yes"],
    [Null, "0", ""],
    ["HELLO", "<", "hello"],
    ["ab", "@@@@", "  ab"],
    [moment, "h:m:s", "17:4:23"],
    [moment, "hh:mm:ss AM/PM", "05:04:23 PM"],
    [moment, "dddd, mmm d yyyy", "Wednesday, Jan 27 1993"],
    [moment, "yyyymmddhhnnss", "19930127170423"],
    [moment, "yyyy-mm-dd\\Thh:mm", "1993-01-27T17:04"],
    [moment, "Short Date", "1/27/1993"],
  ]) {
    it(`formats ${pattern} as ${JSON.stringify(text)}`, () => expect(Format(value, pattern)).to.equal(text));
  }

  it("matches Like patterns", () => {
    const cases = [
      ["aBBBa", "a*a"],
      ["F", "[A-Z]"],
      ["F", "[!A-Z]"],
      ["a2a", "a#a"],
      ["BAT123", "B?T*"],
      ["a", "A"],
      ["*", "[*]"],
      ["", "*"],
    ];
    expect(cases.map(([text, pattern]) => like(text, pattern))).to.deep.equal([
      true,
      true,
      false,
      true,
      true,
      false,
      true,
      true,
    ]);
    expect(like("a".repeat(500), `${"*a".repeat(50)}b`)).to.equal(false);
    expect(errorNumber(() => like("a", "[a"))).to.equal(93);
  });

  it("converts and chooses", () => {
    expect([Val(" 1615 198th Street"), Val("&HFFFF"), Val("x"), Str(0.5), Str(-3)]).to.deep.equal([
      1615198,
      -1,
      0,
      " .5",
      "-3",
    ]);
    expect([StrConv("an ORDER", 3), Choose(2, "a", "b"), Choose(3, "a"), Switch(false, 1, true, 2)]).to.deep.equal([
      "An Order",
      "b",
      Null,
      2,
    ]);
  });

  it("keeps a Collection in order, with VB's errors", () => {
    const items = new Collection();
    items.Add("a", "Key");
    items.Add("c");
    items.Add("b", undefined, undefined, "KEY");
    expect([...items]).to.deep.equal(["a", "b", "c"]);
    expect([() => items.Add(1, "key"), () => items.Item("none"), () => items.Item(4)].map(errorNumber)).to.deep.equal([
      457, 5, 9,
    ]);
    items.Remove("key");
    expect([items.Item(1), items.Count]).to.deep.equal(["b", 2]);
  });

  it("lets ReDim Preserve move only the last upper bound", () => {
    const grid = newArray(() => 0, [1, 2], [1, 1]);
    grid.set([2, 1], 7);
    expect(errorNumber(() => resized(grid, () => 0, [1, 3], [1, 1]))).to.equal(9);
    expect([...resized(grid, () => 0, [1, 2], [1, 2])]).to.deep.equal([0, 7, 0, 0]);
  });
});
