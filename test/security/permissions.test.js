import { expect } from "chai";
import { describe, it } from "mocha";
import * as mqoa from "mqoa";
import { ANONYMOUS, callerOf } from "../../dist/security/identity.js";
import { isAllowed } from "../../dist/security/permissions.js";
import { useFreshHome } from "../support/home.js";
import { createQueue, drain, inOtherProcess, messageWith, named, using } from "./queues.js";
import { expectError, ME } from "./support.js";

const { getQueueSddl, getQueueSecurity, setQueueSecurity, MQ_PEEK_ACCESS, MQ_RECEIVE_ACCESS, MQ_SEND_ACCESS } = mqoa;
const OTHER = "S-1-22-1-4242";
const DENIED = "MQ_ERROR_ACCESS_DENIED";

const opening =
  (access, suffix = "") =>
  (name) =>
    using(named(name + suffix), access, () => {});
const ACTIONS = {
  peek: opening(MQ_PEEK_ACCESS),
  receive: opening(MQ_RECEIVE_ACCESS),
  send: opening(MQ_SEND_ACCESS),
  journal: opening(MQ_RECEIVE_ACCESS, ";JOURNAL"),
  refresh: (name) => named(name).Refresh(),
  update: (name) => Object.assign(named(name), { Label: "changed" }).Update(),
  permissions: getQueueSecurity,
  delete: (name) => named(name).Delete(),
};

/** What this user can do with a queue. */
function permitted({ FormatName }) {
  return Object.keys(ACTIONS).filter((action) => {
    try {
      ACTIONS[action](FormatName);
      return true;
    } catch (error) {
      expect(error.code, error.message).to.equal(DENIED);
      return false;
    }
  });
}

describe("queue permissions", () => {
  useFreshHome();

  for (const [right, value, actions] of [
    ["MQSEC_DELETE_MESSAGE", 0x1, []],
    ["MQSEC_PEEK_MESSAGE", 0x2, ["peek"]],
    ["MQSEC_RECEIVE_MESSAGE", 0x3, ["peek", "receive"]],
    ["MQSEC_WRITE_MESSAGE", 0x4, ["send"]],
    ["MQSEC_RECEIVE_JOURNAL_MESSAGE", 0xa, ["peek", "journal"]],
    ["MQSEC_SET_QUEUE_PROPERTIES", 0x10, ["update"]],
    ["MQSEC_GET_QUEUE_PROPERTIES", 0x20, ["refresh"]],
    ["MQSEC_DELETE_QUEUE", 0x10000, ["delete"]],
    ["MQSEC_GET_QUEUE_PERMISSIONS", 0x20000, ["permissions"]],
    ["MQSEC_QUEUE_GENERIC_ALL", 0xf003f, Object.keys(ACTIONS)],
  ]) {
    it(`SEC-1, SEC-5: ${right} allows ${actions.join(", ") || "nothing by itself"}`, () => {
      const queue = createQueue("guarded");
      expect(mqoa).to.have.property(right, value);
      setQueueSecurity(queue.FormatName, { owner: OTHER, entries: [{ type: "allow", sid: ME, rights: value }] });
      expect(permitted(queue)).to.deep.equal(actions);
    });
  }

  it("SEC-2, SEC-3: the creator owns a queue; everyone may send and look, and the anonymous may only send", () => {
    const { FormatName } = createQueue("plain");
    expect(getQueueSddl(FormatName)).to.equal(`O:${ME}D:(A;;0xf003f;;;${ME})(A;;0x20024;;;WD)(A;;0x4;;;AN)`);
    const rightsOf = (caller) =>
      [1, 2, 4, 0x20].filter((right) => isAllowed(getQueueSecurity(FormatName), caller, right));
    expect([rightsOf(callerOf(OTHER)), rightsOf(ANONYMOUS)]).to.deep.equal([[4, 0x20], [4]]);
  });

  for (const [IsWorldReadable, reads] of [
    [false, []],
    [true, ["peek", "receive", "journal"]],
  ]) {
    it(`SEC-4: with IsWorldReadable ${IsWorldReadable}, others may ${reads.join(", ") || "not read"}`, () => {
      const queue = createQueue("shared", {}, { IsWorldReadable });
      expect(queue.IsWorldReadable2).to.equal(IsWorldReadable);
      setQueueSecurity(queue.FormatName, getQueueSddl(queue.FormatName).replaceAll(ME, OTHER));
      expect(permitted(queue)).to.have.members([...reads, "send", "refresh", "permissions"]);
    });
  }

  it("the first entry that names the caller decides, and groups count", () => {
    const queue = createQueue("ordered");
    const group = `S-1-22-2-${process.getegid()}`;
    setQueueSecurity(queue.FormatName, `D:(A;;DC;;;${ME})(D;;DCLC;;;${group})(A;;CCDCLC;;;WD)`);
    expect(permitted(queue)).to.deep.equal(["peek", "receive", "permissions"]);
  });

  it("SEC-5: a right that another process withdraws is missed on arrival, through an open handle", () => {
    const [queue, AdminQueueInfo] = [createQueue("closing"), createQueue("acknowledgments")];
    using(queue, MQ_SEND_ACCESS, (open) => {
      inOtherProcess(`mqoa.setQueueSecurity(${JSON.stringify(queue.FormatName)}, "D:(A;;GR;;;WD)")`);
      messageWith({ AdminQueueInfo, Ack: mqoa.MQMSG_ACKNOWLEDGMENT_NACK_REACH_QUEUE }).Send(open);
    });
    expect(drain(queue)).to.deep.equal([]);
    expect(drain(AdminQueueInfo).map(({ MsgClass }) => MsgClass)).to.eql([mqoa.MQMSG_CLASS_NACK_ACCESS_DENIED]);
  });

  it("are read and set by every kind of name, and the part that is left out stays", () => {
    const open = Object.assign(new mqoa.MSMQQueueInfo(), { PathName: ".\\open" });
    open.Create();
    const names = [".\\private$\\own", createQueue("own").FormatName, "DIRECT=OS:.\\private$\\own"];
    for (const [index, name] of [...names, ".\\open", open.FormatName, "DIRECT=TCP:127.0.0.1\\open"].entries()) {
      const entries = [{ type: "allow", sid: `S-1-22-1-${index}`, rights: 4 }];
      setQueueSecurity(name, { entries });
      expect(getQueueSecurity(name)).to.deep.equal({ owner: ME, entries });
    }
    setQueueSecurity(".\\open", "D:(A;;GA;;;WD)");
    setQueueSecurity(".\\open", `O:${OTHER}`);
    expect(getQueueSddl(open.FormatName)).to.equal(`O:${OTHER}D:(A;;0xf003f;;;WD)`);
  });

  it("SEC-1: changing the entries and changing the owner are separate rights", () => {
    // An administrator may always change the owner.
    const isRoot = process.geteuid() === 0;
    for (const [right, allowed, denied] of [
      ["WO", "O:S-1-22-1-4343", "D:(A;;GA;;;WD)"],
      ["WD", "D:(A;;GA;;;WD)", isRoot ? null : "O:S-1-22-1-4343"],
    ]) {
      const { FormatName } = createQueue(right);
      setQueueSecurity(FormatName, `O:${OTHER}D:(A;;RC${right};;;${ME})`);
      if (denied) expectError(() => setQueueSecurity(FormatName, denied), DENIED);
      setQueueSecurity(FormatName, allowed);
      expect(getQueueSddl(FormatName)).to.include(allowed.replace("GA", "0xf003f"));
    }
  });

  it("whoever opens the store can take back a queue that shuts everyone out", () => {
    const { FormatName } = createQueue("locked");
    setQueueSecurity(FormatName, `O:${OTHER}D:`);
    expectError(() => setQueueSecurity(FormatName, "D:(A;;GA;;;WD)"), DENIED, new RegExp(OTHER));
    setQueueSecurity(FormatName, `O:${ME}`);
    setQueueSecurity(FormatName, `D:(A;;GA;;;${ME})`);
    expect(permitted({ FormatName })).to.deep.equal(Object.keys(ACTIONS));
  });

  it("a descriptor that is not valid, or one that the caller changes after reading it, changes nothing", () => {
    const { FormatName } = createQueue("plain");
    const before = getQueueSddl(FormatName);
    getQueueSecurity(FormatName).entries.length = 0;
    for (const security of ["D:(A;;GA;;;nobody)", { entries: [{ sid: "WD" }] }, undefined]) {
      expectError(() => setQueueSecurity(FormatName, security), "MQ_ERROR_ILLEGAL_SECURITY_DESCRIPTOR");
    }
    expect(getQueueSddl(FormatName)).to.equal(before);
    expectError(() => getQueueSecurity(".\\private$\\absent"), "MQ_ERROR_QUEUE_NOT_FOUND");
  });
});
