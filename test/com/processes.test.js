import { expect } from "chai";
import { describe, it } from "mocha";
import * as mq from "mqoa";
import { useFreshHome } from "../support/home.js";
import { usePrograms } from "../support/programs.js";
import { contents, create, filled, labels, open, RECEIVE, raises, send } from "../support/queues.js";

const Q = ".\\private$\\q";
const SOON = { ReceiveTimeout: 20_000 };

function eventually(call) {
  for (const end = Date.now() + 20_000; ; mq.pumpEvents(20)) {
    try {
      return call();
    } catch (error) {
      if (Date.now() > end) throw error;
    }
  }
}

for (const kind of ["process", "thread"]) {
  describe(`with another ${kind}`, () => {
    useFreshHome();
    const programs = usePrograms();
    const start = (work, data) => programs[kind](work, data);

    it("keeps what it sent, though it never closed its handle", async () => {
      create();
      await start(({ message, open }) => message("kept").Send(open(".\\private$\\q", 2))).output();
      expect(labels(Q)).to.eql(["kept"]);
    });

    it("READ-2 wakes a reader that waits with no limit", () => {
      const { reader } = filled([]);
      start(({ send }) => send(".\\private$\\q", "wake up"));
      expect(reader.Receive().Label).to.equal("wake up");
    });

    it("QINFO-14 ends a blocked read when the queue is deleted", () => {
      const { reader } = filled([]);
      start(({ info }) => info(".\\private$\\q").Delete());
      raises(() => reader.Receive(SOON), "QUEUE_DELETED");
    });

    it("OPEN-5 TX-12 holds an exclusive handle and a message until it is killed", async () => {
      const queue = create("q", { transactional: true });
      send(queue, "held", 3);
      const holder = start(async ({ open, begin, send }) => {
        const [transaction, reader] = [begin(), open(".\\private$\\q", 1, 1)];
        send(".\\private$\\q", "never committed", transaction);
        console.log(reader.Receive(transaction).Label);
        await new Promise((resolve) => setTimeout(resolve, 10));
        reader.Receive(transaction);
      });
      expect(await holder.line()).to.equal("held");
      raises(() => open(queue, RECEIVE), "SHARING_VIOLATION");
      expect(labels(queue)).to.eql([]);
      await holder.kill();
      const reader = eventually(() => open(queue, RECEIVE, 1));
      expect([reader.Receive(SOON).Label, labels(queue)]).to.eql(["held", []]);
    });

    it("TX-12 aborts an open transaction at a normal exit", async () => {
      const { reader } = filled(["a"], { transactional: true });
      await start(({ open, begin }) => open(".\\private$\\q", 1).Receive(begin())).output();
      expect(reader.Receive(SOON)).to.include({ Label: "a", AbortCount: 1 });
    });

    it("READ-5 shares work among competing receivers, with nothing lost, doubled or out of order", async () => {
      const queue = create("q", { Journal: 1 });
      const receivers = [1, 2, 3].map(() =>
        start(({ open }) => {
          const reader = open(".\\private$\\q", 1);
          const seen = [];
          for (let each = reader.Receive(); each.Label !== "stop"; each = reader.Receive()) seen.push(each.Body);
          console.log(JSON.stringify(seen));
        }),
      );
      const sending = ({ message, open }, first) => {
        const writer = open(".\\private$\\q", 2);
        for (let Body = first; Body < 1000; Body += 2) message({ Body }).Send(writer);
      };
      await Promise.all([0, 1].map((first) => start(sending, first).output()));
      for (const _ of receivers) send(queue, "stop");
      const shares = await Promise.all(receivers.map(async (each) => JSON.parse(await each.line())));
      const ascending = (numbers) => numbers.toSorted((a, b) => a - b);
      expect(ascending(shares.flat())).to.eql([...Array(1000).keys()]);
      for (const part of shares.flatMap((share) =>
        [0, 1].map((sender) => share.filter((each) => each % 2 === sender)),
      )) {
        expect(part).to.eql(ascending(part));
      }
      expect(new Set(contents(`${queue.FormatName};JOURNAL`).map((each) => each.Id.toString("hex"))).size).to.equal(
        1003,
      );
    });

    it("QINFO-6 OPEN-6 lets exactly one of several win a race, even on a new home", async () => {
      const racer = async ({ create, open }) => {
        const tries = [
          () => create("q"),
          () => create(".\\q"),
          () => Object.assign(globalThis, { kept: open(".\\private$\\q", 1, 1) }),
        ];
        const outcome = (attempt) => {
          try {
            return attempt() && "won";
          } catch (error) {
            return error.code;
          }
        };
        console.log(tries.map(outcome).join());
        await new Promise((resolve) => setTimeout(resolve, 60_000));
      };
      const results = await Promise.all([1, 2, 3].map(async () => (await start(racer).line()).split(",")));
      for (const [index, loss] of ["QUEUE_EXISTS", "QUEUE_EXISTS", "SHARING_VIOLATION"].entries()) {
        expect(results.map((each) => each[index]).sort()).to.eql([`MQ_ERROR_${loss}`, `MQ_ERROR_${loss}`, "won"]);
      }
    });
  });
}

describe("in a process of its own", () => {
  useFreshHome();
  const programs = usePrograms();

  it("TX-12 releases a handle and a transaction that are collected", async () => {
    filled(["a"], { transactional: true }).reader.Close();
    const program = programs.process(async ({ open, begin, labels }) => {
      open(".\\private$\\q", 1, 1).Receive(begin());
      while (labels(".\\private$\\q").length === 0)
        await new Promise((resolve) => setTimeout(resolve, 10, globalThis.gc()));
      await new Promise((resolve) => setTimeout(resolve, 10, globalThis.gc()));
      console.log(open(".\\private$\\q", 1, 1).Receive().Label);
    });
    expect(await program.output()).to.eql(["a"]);
  });

  for (const hasListener of [false, true]) {
    it(`stops a blocked Receive at Ctrl-C, ${hasListener ? "with" : "without"} a listener`, async () => {
      create();
      const program = programs.process(({ open }, listens) => {
        if (listens) process.on("SIGINT", () => console.log("listener"));
        const reader = open(".\\private$\\q", 1);
        console.log("waiting");
        try {
          reader.Receive();
        } catch (error) {
          console.log(error.code);
        }
      }, hasListener);
      await program.line();
      mq.pumpEvents(400);
      expect(await program.kill("SIGINT")).to.equal(hasListener ? 0 : "SIGINT");
      if (hasListener) expect(await program.output()).to.eql(["listener", "MQ_ERROR_OPERATION_CANCELLED"]);
    });
  }

  it("says once that messages for another computer need the service", async () => {
    const program = programs.process(({ send, REMOTE }) =>
      [REMOTE, REMOTE, `${REMOTE}2`].map((name) => send(name, "")),
    );
    await program.output();
    expect(program.stderr().match(/mqoa serve/g)).to.have.length(1);
  });
});
