import { expect } from "chai";
import { describe, it } from "mocha";
import * as mq from "mqoa";
import { COMPUTER, useFreshHome } from "../support/home.js";
import {
  contents,
  create,
  filled,
  info,
  labels,
  open,
  PEEK,
  RECEIVE,
  REMOTE,
  raises,
  SEND,
  SYSTEM,
  send,
} from "../support/queues.js";

const GUID = "0a1b2c3d-0000-4000-8000-00000000abcd";
const machineId = () => new mq.MSMQApplication().MachineIdOfMachineName(".");

describe("path names", () => {
  useFreshHome();

  it("PATH-1 tells public from private, and knows this computer by all its names", async () => {
    const { hostname } = await import("node:os");
    create(".\\q");
    create(".\\private$\\q");
    for (const computer of [".", "localhost", COMPUTER.toUpperCase(), hostname()])
      send(`${computer}\\private$\\q`, computer);
    expect([labels(".\\private$\\q").length, labels(".\\q").length]).to.eql([4, 0]);
  });

  it("PATH-2 ignores case, and gives names back in lower case", () => {
    const queue = create(".\\private$\\Orders");
    raises(() => create(".\\PRIVATE$\\oRDERS"), "QUEUE_EXISTS", "orders");
    expect(info(queue.FormatName).PathName).to.equal(`${COMPUTER}\\private$\\orders`);
  });

  it("PATH-3 limits the name to 124 characters and the computer to 256", () => {
    expect(create(`.\\${"n".repeat(124)}`).FormatName).to.match(/^PUBLIC=/);
    raises(() => create("n".repeat(126)), "ILLEGAL_QUEUE_PATHNAME", "2 over the limit of 124");
    raises(() => create(`${"c".repeat(257)}\\q`), "ILLEGAL_QUEUE_PATHNAME", "limit of 256");
    raises(() => create(".\\private$\\"), "ILLEGAL_QUEUE_PATHNAME", "empty");
  });

  it("PATH-4 PATH-8 forbids a few characters and allows the rest", () => {
    for (const bad of ["\\", ";", "+", ",", '"', "\r", "\n"])
      raises(() => create(`.\\private$\\a${bad}b`), "ILLEGAL_QUEUE_PATHNAME");
    for (const name of ["with space", "12345", "Commandes é 订单", "ends$", "a/b", "__proto__", "lone\ud800"]) {
      send(create(name), name);
      expect(labels(`DIRECT=OS:.\\private$\\${name}`)).to.eql([name]);
    }
  });

  it("PATH-5 raises from the method, not from the assignment", () => {
    const queue = info("no backslash");
    expect(queue.PathName).to.equal("no backslash");
    for (const method of ["Create", "Refresh", "Update", "Delete"])
      raises(() => queue[method](), "ILLEGAL_QUEUE_PATHNAME");
    queue.PathName = "DIRECT=OS:.\\q";
    raises(() => queue.Open(SEND, 0), "ILLEGAL_QUEUE_PATHNAME", "FormatName");
  });

  it("PATH-6 has no path for a remote private queue", () => {
    const queue = info("elsewhere\\private$\\q");
    for (const method of ["Create", "Refresh", "Update", "Delete"])
      raises(() => queue[method](), "ILLEGAL_QUEUE_PATHNAME");
    raises(() => queue.Open(SEND, 0), "ILLEGAL_QUEUE_PATHNAME", "DIRECT=OS:elsewhere\\private$\\q");
  });

  it("PATH-7 resolves paths to PUBLIC= and PRIVATE= names", () => {
    const { FormatName, QueueGuid } = create(".\\q");
    expect(FormatName).to.equal(`PUBLIC=${QueueGuid.slice(1, -1).toLowerCase()}`);
    expect(create().FormatName).to.match(new RegExp(`^PRIVATE=${machineId()}\\\\[0-9a-f]{8}$`));
    raises(() => open(".\\unknown", SEND), "QUEUE_NOT_FOUND");
    raises(() => open("elsewhere\\unknown", SEND), "QUEUE_NOT_FOUND");
  });
});

describe("format names", () => {
  useFreshHome();

  function reaches(queue, name) {
    send(name, name);
    expect(open(name, RECEIVE).Receive({ ReceiveTimeout: 0 }).Label).to.equal(name);
    expect(labels(queue)).to.eql([]);
  }

  it("FMT-1 PUBLIC=", () => {
    const queue = create(".\\q");
    reaches(queue, `PUBLIC=${queue.QueueGuid.slice(1, -1)}`);
    raises(() => open(`PUBLIC=${GUID}`, SEND), "QUEUE_NOT_FOUND");
  });

  it("FMT-2 PRIVATE=, with or without leading zeros", () => {
    const queue = create();
    reaches(queue, queue.FormatName.replace(/\\0+/, "\\"));
    raises(() => open(`PRIVATE=${machineId()}\\fffff`, SEND), "QUEUE_NOT_FOUND");
  });

  it("FMT-3 FMT-16 DIRECT=OS:, in any case", () => {
    reaches(create(), "Direct=os:.\\Private$\\Q");
    reaches(create(".\\pub"), `DIRECT=OS:${COMPUTER}\\pub`);
    raises(() => open(`DIRECT=OS:${"h".repeat(257)}\\q`, SEND), "ILLEGAL_FORMATNAME", "256");
    raises(() => open(`DIRECT=OS:.\\${"q".repeat(125)}`, SEND), "ILLEGAL_FORMATNAME", "124");
  });

  it("FMT-4 DIRECT=TCP: takes an address with no port, and IPX: parses", () => {
    reaches(create(), "DIRECT=TCP:127.0.0.1\\private$\\q");
    for (const host of ["127.0.0.1:1801", "name", "1.2.3.256"])
      raises(() => open(`DIRECT=TCP:${host}\\q`, SEND), "ILLEGAL_FORMATNAME");
    expect(open("DIRECT=IPX:00000012:00a0234f7500\\q", SEND).IsOpen2).to.equal(true);
  });

  it("FMT-5 DIRECT=HTTP: is for sending", () => {
    const queue = create();
    send("DIRECT=HTTP://localhost/msmq/private$/q", "slashes");
    send("direct=https://localhost/MSMQ\\private$\\q", "backslashes");
    send("DIRECT=HTTP://localhost:8080/msmq/private$/q", "another port");
    expect(labels(queue)).to.eql(["slashes", "backslashes"]);
    expect(contents(queue)[0].SoapEnvelope).to.include("MSMQ:slashes");
    expect(labels("DIRECT=HTTP://localhost:8080/msmq/private$/q", 160)).to.eql(["another port"]);
  });

  it("FMT-6 ;JOURNAL follows each kind of name", () => {
    for (const [path, direct] of [
      [".\\q", "q"],
      [".\\private$\\q", "private$\\q"],
    ]) {
      const queue = create(path, { Journal: 1 });
      reaches(queue, queue.FormatName);
      for (const name of [queue.FormatName, `DIRECT=OS:.\\${direct}`, `DIRECT=TCP:127.0.0.1\\${direct}`]) {
        expect(labels(`${name};journal`)).to.eql([queue.FormatName]);
      }
    }
  });

  it("FMT-7 FMT-8 name the computer's three queues in two ways", () => {
    const { queue, reader } = filled([]);
    send(queue, { Label: "JOURNAL", Journal: 2 });
    reader.Receive();
    send(queue, { Label: "DEADXACT", Journal: 1 }, mq.MQ_SINGLE_MESSAGE);
    send(create("tx", { transactional: true }), { Label: "DEADLETTER", Journal: 1 });
    for (const which of ["JOURNAL", "DEADLETTER", "DEADXACT"]) {
      for (const name of [`MACHINE=${machineId()}`, SYSTEM, "DIRECT=TCP:127.0.0.1\\system$"]) {
        expect(labels(`${name};${which}`)).to.eql([which]);
      }
    }
  });

  it("FMT-13 FMT-14 refuses the access that a name does not have", () => {
    const { FormatName } = create();
    const list = mq.createDistributionList("all", [FormatName]).FormatName;
    const readOnly = [
      `${FormatName};JOURNAL`,
      "DIRECT=OS:.\\private$\\q;sub",
      `${SYSTEM};DEADLETTER`,
      `MACHINE=${machineId()};JOURNAL`,
    ];
    const sendOnly = [
      "DIRECT=HTTP://localhost/msmq/private$/q",
      "MULTICAST=234.1.1.1:1",
      list,
      `${FormatName},${FormatName}`,
    ];
    for (const name of [...readOnly, `CONNECTOR=${GUID}`])
      raises(() => open(name, SEND), "UNSUPPORTED_FORMATNAME_OPERATION");
    for (const name of [...sendOnly, `CONNECTOR=${GUID};XACTONLY`]) {
      for (const access of [PEEK, RECEIVE]) raises(() => open(name, access), "UNSUPPORTED_FORMATNAME_OPERATION");
    }
  });

  it("FMT-10 FMT-15 raises ILLEGAL_FORMATNAME from the method", () => {
    const bad = [
      "junk",
      "FormatName:DIRECT=OS:.\\q",
      `PUBLIC={${GUID}}`,
      `PRIVATE=${GUID}\\123456789`,
      `MACHINE=${GUID}`,
    ];
    bad.push(
      "DIRECT=OS:.",
      "DIRECT=OS:.\\q,",
      `${SYSTEM};OTHER`,
      "DIRECT=HTTP://h/q",
      "DIRECT=HTTP://h:70000/msmq/q",
      "DL=x",
    );
    bad.push(
      "MULTICAST=223.1.1.1:1",
      "MULTICAST=240.1.1.1:1",
      "MULTICAST=234.1.1.1:65536",
      "MULTICAST=234.1.1.1",
      "x".repeat(2e6),
    );
    for (const FormatName of bad) {
      const queue = Object.assign(new mq.MSMQQueueInfo(), { FormatName });
      raises(() => queue.Open(SEND, 0), "ILLEGAL_FORMATNAME");
    }
  });

  it("answers any text with a handle or an MSMQError", async () => {
    const fc = await import("fast-check");
    const parts = [
      "DIRECT=",
      "OS:",
      "TCP:",
      "HTTP://",
      "PUBLIC=",
      "PRIVATE=",
      "DL=",
      "MULTICAST=",
      GUID,
      "234.1.1.1",
      ":1",
    ];
    parts.push(".", "\\", "/msmq/", "private$", "SYSTEM$", ";", "JOURNAL", ",", "@", "q", "\0", "é");
    create();
    const names = fc.array(fc.constantFrom(...parts), { maxLength: 8 }).map((each) => each.join(""));
    const property = fc.property(names, fc.constantFrom("PathName", "FormatName"), (name, which) => {
      try {
        Object.assign(new mq.MSMQQueueInfo(), { [which]: name })
          .Open(SEND, 0)
          .Close();
      } catch (error) {
        expect(error).to.be.instanceOf(mq.MSMQError);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});

describe("workgroup mode", () => {
  useFreshHome({ MQOA_DIRECTORY: "none" });

  it("MODE-1 PATH-7 has private queues and direct names", () => {
    const queue = create("q", { Label: "before" });
    expect(new mq.MSMQApplication()).to.include({ IsDsEnabled: false, DirectoryServiceServer: "" });
    expect(queue.FormatName).to.equal(`DIRECT=OS:${COMPUTER}\\private$\\q`);
    Object.assign(queue, { Label: "after" }).Update();
    send(queue.FormatName, "a");
    send(REMOTE, "b");
    expect([info(queue.FormatName).Label, labels(queue), labels(REMOTE, 160)]).to.eql(["after", ["a"], ["b"]]);
    queue.Delete();
    raises(() => queue.Refresh(), "QUEUE_NOT_FOUND");
  });

  it("MODE-2 refuses the names that need a directory", () => {
    const direct = create().FormatName;
    for (const name of [`PUBLIC=${GUID}`, `PRIVATE=${GUID}\\1`, `DL=${GUID}`, `${direct},PUBLIC=${GUID}`]) {
      raises(() => open(name, SEND), "UNSUPPORTED_OPERATION", "workgroup");
    }
  });

  it("MODE-3 refuses the calls that need a directory", () => {
    const application = new mq.MSMQApplication();
    raises(() => application.MachineIdOfMachineName("."), "UNSUPPORTED_OPERATION");
    raises(() => application.RegisterCertificate(), "UNSUPPORTED_OPERATION");
    raises(() => new mq.MSMQQuery().LookupQueue(), "UNSUPPORTED_OPERATION");
    raises(() => open(".\\q", SEND), "UNSUPPORTED_OPERATION");
  });

  it("MODE-4 cannot create a public queue", () => {
    expect(raises(() => create(".\\q"), "MQ_ERROR", "workgroup").number >>> 0).to.equal(0xc00e0001);
  });
});

describe("a directory that cannot be reached", () => {
  useFreshHome({ MQOA_DIRECTORY: "postgres://user:secret@%2Fdev%2Fnull/none" });

  it("MODE-5 raises NO_DS where it is needed, and direct names keep working", () => {
    send(create(), "a");
    expect(labels("DIRECT=OS:.\\private$\\q")).to.eql(["a"]);
    expect(raises(() => create(".\\pub"), "NO_DS").message).to.not.include("secret");
    raises(() => open(".\\pub", SEND), "NO_DS");
    raises(() => new mq.MSMQQuery().LookupQueue(), "NO_DS");
  });
});
