import { expect } from "chai";
import { describe, it } from "mocha";
import * as mq from "mqoa";
import { COMPUTER, useFreshHome } from "../support/home.js";
import { create, labels, raises, send } from "../support/queues.js";

const TYPE = "{0A1B2C3D-0000-4000-8000-00000000ABCD}";
const find = (...criteria) =>
  [...new mq.MSMQQuery().LookupQueue(...criteria)]
    .map((each) => each.PathName.at(-1))
    .sort()
    .join("");

describe("MSMQQuery", () => {
  useFreshHome();

  function createThree() {
    create("private", { Label: "beta" });
    return [
      create(".\\a", { Label: "alpha", ServiceTypeGuid: TYPE, MulticastAddress: "234.1.1.1:1" }),
      create(".\\b", { Label: "Beta", ServiceTypeGuid: TYPE, MulticastAddress: "234.1.1.1:10" }),
      create(".\\c", { Label: "gamma" }),
    ];
  }

  it("QUERY-1 finds public queues that meet every criterion", () => {
    const [a] = createThree();
    expect([find(), find({ ServiceTypeGuid: TYPE }), find({ ServiceTypeGuid: TYPE, Label: "beta" })]).to.eql([
      "abc",
      "ab",
      "b",
    ]);
    expect([find(a.QueueGuid), find(a.QueueGuid, null, "beta"), find(TYPE)]).to.eql(["a", "", ""]);
  });

  it("QUERY-2 applies each relation to each criterion", () => {
    const [a] = createThree();
    expect([0, 1, 2, 3, 4, 5, 6].map((RelLabel) => find({ Label: "beta", RelLabel }))).to.eql([
      "abc",
      "b",
      "ac",
      "a",
      "c",
      "ab",
      "bc",
    ]);
    expect([find({ ServiceTypeGuid: TYPE, RelServiceType: mq.REL_NEQ }), find({ Label: "b*" })]).to.eql(["c", ""]);
    for (const time of ["CreateTime", "ModifyTime"]) {
      expect([mq.REL_GE, mq.REL_LT].map((relation) => find({ [time]: a[time], [`Rel${time}`]: relation }))).to.eql([
        "abc",
        "",
      ]);
    }
    expect(find(...Array(9), "234.1.1.1:1", mq.REL_NEQ)).to.equal("bc");
    expect(new mq.MSMQQuery().LookupQueue_v2(undefined, undefined, "gamma").Next().Label).to.equal("gamma");
  });

  it("QUERY-3 finds by multicast address, or by having none", () => {
    const [a] = createThree();
    expect([find({ MulticastAddress: "234.1.1.1:1" }), find({ MulticastAddress: "" })]).to.eql(["a", "c"]);
    Object.assign(a, { MulticastAddress: "234.1.1.1:10" }).Update();
    expect([find({ MulticastAddress: "234.1.1.1:1" }), find({ MulticastAddress: "234.1.1.1:10" })]).to.eql(["", "ab"]);
  });

  it("QUERY-4 gives loaded objects and then Nothing, and can start over", () => {
    createThree();
    const found = new mq.MSMQQuery().LookupQueue({ Label: "alpha" });
    const first = found.Next();
    expect(first).to.include({ Label: "alpha", PathName: `${COMPUTER}\\a`, ServiceTypeGuid: TYPE });
    expect(found.Next()).to.equal(null);
    found.Reset();
    send(found.Next(), "opened");
    expect(labels(first)).to.eql(["opened"]);
    for (const method of ["Next", "Reset"]) raises(() => new mq.MSMQQueueInfos()[method](), "OLE_E_BLANK");
  });

  it("QUERY-5 ignores case in labels, checks relations, and hides what the caller may not read", () => {
    createThree();
    expect(find({ Label: "BETA" })).to.equal("b");
    for (const RelLabel of [-1, 7]) raises(() => find({ Label: "x", RelLabel }), "ILLEGAL_RELATION", "RelLabel");
    raises(() => find("not a GUID"), "ILLEGAL_PROPERTY_VALUE", "QueueGuid");
    mq.setQueueSecurity(".\\b", "O:S-1-22-1-4242D:(A;;0x4;;;WD)");
    expect(find()).to.equal("ac");
  });
});
