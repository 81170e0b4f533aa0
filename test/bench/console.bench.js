// The console's calls over HTTP, on a large computer beside a small one.
import { MQ_PEEK_ACCESS, MQ_SEND_ACCESS, MSMQMessage } from "../../dist/index.js";
import { serveConsole } from "../console/support.js";
import { Network } from "../net/computers.js";
import { rate, report, seconds, sideBySide } from "./harness.js";

const network = new Network();

async function site(name, queues, messages) {
  const computer = network.computer(name);
  for (let number = 0; number < queues; number++) {
    computer.create(`private$\\q${number}`);
    computer.send(`private$\\q${number}`);
  }
  const queue = computer.open("private$\\q0", MQ_SEND_ACCESS);
  const message = Object.assign(new MSMQMessage(), { Label: "order", Body: "x".repeat(128) });
  for (let count = 1; count < messages; count++) message.Send(queue);
  const first = BigInt(computer.open("private$\\q0", MQ_PEEK_ACCESS).Peek().LookupId);
  return { ...(await serveConsole(computer)), middle: String(first + BigInt(queues + messages / 2)) };
}

try {
  // Both have a full page of queues and of messages.
  const small = await site("small", 50, 100);
  const large = await site("large", 10_000, 1_000_000);
  const page = { queue: "q0", backwards: false, search: "" };
  const calls = {
    "a page of messages from the middle": ({ middle }) => ["messages", { ...page, from: middle }],
    "the last page of messages": () => ["messages", { ...page, backwards: true }],
    "a queue's depth and charts": () => ["queue", { queue: "q0" }],
    "the list of queues, deepest first": () => ["queues", { filter: "", sort: "MessageCount", page: 1 }],
  };
  for (const [work, request] of Object.entries(calls)) {
    const timed = (each) => async () =>
      1000 *
      (await seconds(async () => {
        const { status, body } = await each.call(...request(each));
        if (status !== 200) throw new Error(body.error);
      }));
    const times = await sideBySide({ large: timed(large), small: timed(small) }, 101);
    report({
      work: `Console, 10,000 queues and 1,000,000 messages: ${work}`,
      unit: " ms",
      ours: times.large,
      peer: "50 queues and 100 messages",
      peerFigure: times.small,
      atMost: 2,
    });
  }

  const search = async () => {
    for (let from; from !== null; )
      from = (await large.call("messages", { ...page, search: "absent", from })).body.next;
  };
  report({ work: "Console: search labels and bodies", unit: " messages/s", ours: await rate(1_000_000, search) });
  const headers = { authorization: `Bearer ${large.token}` };
  const scrape = () => seconds(async () => (await fetch(`${large.origin}/metrics`, { headers })).text());
  report({ work: "Metrics of 10,000 queues", unit: " s", ours: (await sideBySide({ scrape })).scrape, atMost: 1 });
} finally {
  await network.close();
}
