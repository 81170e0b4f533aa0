import { expect } from "chai";
import { describe, it } from "mocha";
import { MQ_SINGLE_MESSAGE } from "mqoa";
import { ON_POSTGRES, useFreshHome } from "../support/home.js";
import { begin, create, labels, message, open, rejects, SEND } from "../support/queues.js";

describe("the order of asynchronous sends", () => {
  useFreshHome();

  it("keeps asynchronous sends in order when the queue was updated under one of the handles", async () => {
    const queue = create();
    const early = open(queue, SEND);
    Object.assign(queue, { Label: "changed" }).Update();
    const late = open(queue, SEND);
    await Promise.all([message("a").SendAsync(early), message("b").SendAsync(late), message("c").SendAsync(early)]);
    expect(labels(queue)).to.eql(["a", "b", "c"]);
  });

  it("keeps asynchronous sends in order when only some rely on a queue that was updated", async () => {
    const [queue, admin] = [create(), create("admin")];
    const writer = open(queue, SEND);
    const acknowledged = (Label) => message({ Label, Ack: 1, AdminQueueInfo: admin });
    acknowledged("a").Send(writer);
    Object.assign(admin, { Label: "changed" }).Update();
    await Promise.all([acknowledged("b").SendAsync(writer), message("c").SendAsync(writer)]);
    expect(labels(queue)).to.eql(["a", "b", "c"]);
  });

  it("keeps a send behind those that are still to be decided again", async () => {
    const queue = create();
    const writer = open(queue, SEND);
    Object.assign(queue, { Label: "changed" }).Update();
    const sends = [];
    const sendNext = () => sends.push(message(String(sends.length)).SendAsync(writer));
    for (let each = 0; each < 16; each++) {
      sendNext();
      if (each === 0) queueMicrotask(sendNext);
    }
    await sends[0];
    sendNext();
    await Promise.all(sends);
    expect(labels(queue)).to.eql(sends.map((_, index) => String(index)));
  });

  it("keeps the order in an admin queue that sends to many queues share", async () => {
    const admin = create("admin");
    const names = Array.from({ length: ON_POSTGRES ? 20 : 300 }, (_, index) => `q${index}`);
    const writers = names.map((name) => open(create(name), SEND));
    await Promise.all(
      writers.map((writer, index) => message({ Label: names[index], Ack: 1, AdminQueueInfo: admin }).SendAsync(writer)),
    );
    expect(labels(admin)).to.eql(names);
  });

  it("keeps transactions in order, and goes on after a send that fails", async () => {
    const queue = create("q", { transactional: true, Quota: 2 });
    const [early, transaction] = [open(queue, SEND), begin()];
    message("a").Send(early, transaction);
    Object.assign(queue, { Label: "changed" }).Update();
    const late = open(queue, SEND);
    await Promise.all([
      transaction.CommitAsync(),
      rejects(message({ Body: Buffer.alloc(4000) }).SendAsync(late, MQ_SINGLE_MESSAGE), "INSUFFICIENT_RESOURCES"),
      message("b").SendAsync(late, MQ_SINGLE_MESSAGE),
    ]);
    expect(labels(queue)).to.eql(["a", "b"]);
  });
});
