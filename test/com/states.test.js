import { expect } from "chai";
import { describe, it } from "mocha";
import * as mq from "mqoa";
import { useFreshHome } from "../support/home.js";
import { begin, contents, filled, labels, message, open, PEEK, raises, SEND } from "../support/queues.js";

const TIMED = ["Receive", "Peek", "ReceiveCurrent", "PeekCurrent", "PeekNext"].flatMap((name) => [name, `${name}_v1`]);
const BY_ID = ["", "Next", "Previous"].flatMap((way) => [`Peek${way}ByLookupId`, `Receive${way}ByLookupId`]);
const AT_END = ["First", "Last"].flatMap((end) => [`Peek${end}ByLookupId`, `Receive${end}ByLookupId`]);

/** Each reading method, as a call with a handle, the id of a message and perhaps a transaction. */
const READS = Object.entries({
  ...Object.fromEntries(
    [...TIMED, "ReceiveAsync", "PeekAsync"].map((name) => [
      name,
      (queue, _id, rest) => queue[name]({ ReceiveTimeout: 0, ...rest }),
    ]),
  ),
  ...Object.fromEntries(
    [...BY_ID, "ReceiveByLookupIdAllowPeek"].map((name) => [
      name,
      (queue, LookupId, rest) => queue[name]({ LookupId, ...rest }),
    ]),
  ),
  ...Object.fromEntries(AT_END.map((name) => [name, (queue, _id, rest) => queue[name]({ ...rest })])),
  MoveByLookupId: (queue, LookupId, rest) => queue.MoveByLookupId({ LookupId, Subqueue: "sub", ...rest }),
  Purge: (queue) => queue.Purge(),
  Reset: (queue) => queue.Reset(),
  EnableNotification: (queue) => queue.EnableNotification(new mq.MSMQEvent()),
});
const SENDS = ["Send", "SendAsync"].map((name) => [
  name,
  (queue, _id, rest) => message()[name]({ DestinationQueue: queue, ...rest }),
]);
const removes = (name) => /^(Receive|Move|Purge)/.test(name);

describe("OPEN-9 each method in each state", () => {
  useFreshHome();

  /** `prepare` gets a queue of three messages, and gives the handle to try. `expected` gives a method's error code, if any. */
  function state(title, prepare, expected) {
    it(title, async () => {
      for (const [name, call] of [...READS, ...SENDS]) {
        const { queue, reader } = filled(["a", "b", "c"], { transactional: true });
        const id = contents(queue)[1].LookupId;
        reader.PeekCurrent();
        const { handle, rest } = prepare({ queue, reader, name });
        const outcome = await (async () => call(handle, id, rest))().then(
          () => undefined,
          (error) => error.code ?? error,
        );
        expect(outcome, name).to.equal(expected(name));
        if (!queue.FormatName) continue;
        if (outcome) expect(labels(queue), name).to.eql(["a", "b", "c"]);
        handle[Symbol.dispose]();
        queue.Delete();
      }
    });
  }

  const suitable = ({ queue, reader, name }) => (name.startsWith("Send") ? open(queue, SEND) : reader);

  state(
    "open for the method",
    (given) => ({ handle: suitable(given) }),
    () => undefined,
  );
  state(
    "never opened",
    () => ({ handle: new mq.MSMQQueue() }),
    () => "OLE_E_BLANK",
  );
  state(
    "closed",
    (given) => {
      const handle = suitable(given);
      handle.Close();
      return { handle };
    },
    () => "MQ_ERROR_INVALID_HANDLE",
  );
  state(
    "open for sending",
    ({ queue }) => ({ handle: open(queue, SEND) }),
    (name) => (name.startsWith("Send") ? undefined : "MQ_ERROR_ACCESS_DENIED"),
  );
  state(
    "open for peeking",
    ({ queue }) => {
      const handle = open(queue, PEEK);
      handle.PeekCurrent();
      return { handle };
    },
    (name) => (removes(name) || name.startsWith("Send") ? "MQ_ERROR_ACCESS_DENIED" : undefined),
  );
  // A notification reports this through ArrivedError, and Reset touches only the cursor.
  state(
    "queue deleted",
    (given) => {
      const handle = suitable(given);
      given.queue.Delete();
      return { handle };
    },
    (name) => (name === "Reset" || name === "EnableNotification" ? undefined : "MQ_ERROR_QUEUE_DELETED"),
  );
  for (const end of ["Commit", "Abort"]) {
    const takesOne = (name) => /^(Receive|Move|Send)/.test(name);
    state(
      `TX-12 transaction ended by ${end}`,
      (given) => {
        const Transaction = begin();
        Transaction[end]();
        for (const method of ["Commit", "Abort"]) raises(() => Transaction[method](), "TRANSACTION_SEQUENCE");
        return { handle: suitable(given), rest: takesOne(given.name) ? { Transaction } : {} };
      },
      (name) => (takesOne(name) ? "MQ_ERROR_TRANSACTION_SEQUENCE" : undefined),
    );
  }
});
