import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "chai";
import { describe, it } from "mocha";
import * as mq from "mqoa";
import { useFreshHome } from "../support/home.js";
import { usePrograms } from "../support/programs.js";
import { create, filled, labels, open, PEEK, raises, SEND, send } from "../support/queues.js";

function listening() {
  const event = new mq.MSMQEvent();
  const heard = [];
  event.on("Arrived", (_queue, cursor) => heard.push(["Arrived", cursor]));
  event.on("ArrivedError", (_queue, code, cursor) => heard.push([code, cursor]));
  return { event, heard };
}

describe("notifications", () => {
  useFreshHome();
  const programs = usePrograms();

  it("EVENT-1 EVENT-2 fires once for each arming, later, and removes nothing", async () => {
    const { queue, reader } = filled(["a"]);
    const { event, heard } = listening();
    for (const count of [1, 2]) {
      reader.EnableNotification(event);
      expect(heard).to.have.length(count - 1);
      expect(await once(event, "Arrived")).to.eql([reader, mq.MQMSG_FIRST]);
    }
    send(queue, "b");
    await sleep(50);
    expect([heard.length, labels(queue)]).to.eql([2, ["a", "b"]]);
  });

  it("EVENT-2 serves many queues with one event, for arrivals from another process", async () => {
    const readers = ["a", "b", "c"].map((name) => open(create(name), PEEK));
    const event = new mq.MSMQEvent();
    for (const reader of readers) reader.EnableNotification(event);
    programs.process(({ send }) => send(".\\private$\\b", "from outside"));
    const [queue] = await once(event, "Arrived");
    expect([queue.QueueInfo.PathName, queue.Peek().Label]).to.eql([".\\private$\\b", "from outside"]);
  });

  it("EVENT-3 moves the cursor for MQMSG_CURRENT and MQMSG_NEXT", async () => {
    const { queue, reader } = filled(["a"]);
    const { event, heard } = listening();
    reader.EnableNotification(event, mq.MQMSG_CURRENT);
    await once(event, "Arrived");
    reader.EnableNotification({ Event: event, Cursor: mq.MQMSG_NEXT });
    await sleep(20);
    send(queue, "b");
    await once(event, "Arrived");
    expect([heard, reader.PeekCurrent().Label]).to.eql([
      [
        ["Arrived", 1],
        ["Arrived", 2],
      ],
      "b",
    ]);
  });

  it("EVENT-4 reports a time-out as an error", async () => {
    const { reader } = filled([]);
    const event = new mq.MSMQEvent();
    for (const timeout of [0, 30]) {
      reader.EnableNotification(event, 0, timeout);
      expect(await once(event, "ArrivedError")).to.eql([reader, mq.MQ_ERROR_IO_TIMEOUT, 0]);
    }
  });

  it("EVENT-5 reports other failures, but not a Close", async () => {
    const { queue, reader } = filled([]);
    const { event, heard } = listening();
    const closed = open(queue, PEEK);
    closed.EnableNotification(event);
    reader.EnableNotification(event, mq.MQMSG_NEXT);
    await once(event, "ArrivedError");
    closed.Close();
    reader.EnableNotification(event);
    await sleep(20);
    queue.Delete();
    await once(event, "ArrivedError");
    open(create(), PEEK).EnableNotification(event);
    await sleep(20);
    mq.shutdown();
    await once(event, "ArrivedError");
    expect(heard.map(([code]) => code)).to.eql([
      mq.MQ_ERROR_ILLEGAL_CURSOR_ACTION,
      mq.MQ_ERROR_QUEUE_DELETED,
      mq.MQ_ERROR_STALE_HANDLE,
    ]);
  });

  it("EVENT-6 checks its arguments and the handle", () => {
    const { queue, reader } = filled([]);
    raises(() => reader.EnableNotification(null), "E_INVALIDARG", "Event");
    raises(() => reader.EnableNotification(new mq.MSMQEvent(), 3), "E_INVALIDARG", "Cursor");
    raises(() => open(queue, SEND).EnableNotification(new mq.MSMQEvent()), "ACCESS_DENIED");
  });

  it("keeps the process alive while armed, with no reference to the queue, and no longer", async () => {
    const queue = create();
    const program = programs.process(({ MSMQEvent, open }) => {
      const event = new MSMQEvent().on("Arrived", (queue) => console.log(queue.Receive().Label));
      open(".\\private$\\q", 1).EnableNotification(event);
      setTimeout(() => console.log(globalThis.gc() ?? "armed"), 50);
    });
    expect(await program.line()).to.equal("armed");
    send(queue, "a");
    expect(await program.output()).to.eql(["a"]);
  });

  it("fires inside pumpEvents, for code that cannot return to the event loop", () => {
    const readers = ["a", "b"].map((name) => open(create(name), PEEK));
    const { event, heard } = listening();
    readers[0].EnableNotification(event, 0, 50);
    readers[1].EnableNotification(event);
    expect([mq.pumpEvents(0), mq.pumpEvents(20_000), heard.splice(0)]).to.eql([
      false,
      true,
      [[mq.MQ_ERROR_IO_TIMEOUT, 0]],
    ]);
    programs.process(({ send }) => send(".\\private$\\b", ""));
    expect([mq.pumpEvents(20_000), mq.pumpEvents(10), heard]).to.eql([true, false, [["Arrived", 0]]]);
  });
});
