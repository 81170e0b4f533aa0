// The soak's traffic. Each kind checks what it gets back, and leaves its queues as it found them.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { promisify } from "node:util";
import * as mqoa from "../../dist/index.js";
import { begin, create, message, open, RECEIVE, SEND, SYSTEM } from "../support/queues.js";

const { MQ_SINGLE_MESSAGE, MQMSG_DELIVERY_RECOVERABLE } = mqoa;
const NOW = { ReceiveTimeout: 0 };
const SOON = { ReceiveTimeout: 60_000 };
const SIZES = [0, 100, 256, 1000, 20_000];
export const FAR_QUEUE = "DIRECT=OS:far\\private$\\relay";

function ends(name, options) {
  const info = create(name, options);
  return { info, writer: open(info, SEND), reader: open(info, RECEIVE) };
}

function drain(reader) {
  let count = 0;
  while (reader.Receive(NOW)) count++;
  return count;
}

function roundTrip({ writer, reader }, count, properties) {
  const bodies = Array.from({ length: count }, (_, index) => Buffer.alloc(SIZES[index % SIZES.length] + 1, index));
  for (const Body of bodies) message({ Body, ...properties }).Send(writer);
  for (const Body of bodies) assert.ok(Body.equals(reader.Receive(NOW).Body));
}

/** Sends, then dies holding a claim. */
const VISITOR = `
  const { MSMQQueueInfo, MSMQMessage, MSMQTransactionDispenser } = await import(${JSON.stringify(import.meta.resolve("../../dist/index.js"))});
  const info = Object.assign(new MSMQQueueInfo(), { FormatName: process.argv[1] });
  new MSMQMessage().Send(info.Open(2, 0), 3);
  info.Open(1, 0).Receive(new MSMQTransactionDispenser().BeginTransaction());
  process.kill(process.pid, "SIGKILL");`;

/** Makes the queues. Gives, for each kind of work, how many rounds apart it runs and a function of the round. */
export function prepareWork() {
  const plain = ends("plain");
  const ledger = ends("ledger", { transactional: true });
  const journaled = ends("journaled", { Journal: 1 });
  const journal = open(`${journaled.info.FormatName};JOURNAL`, RECEIVE);
  const admin = ends("admin");
  const lateAdmin = ends("late-admin");
  const unread = ends("unread");
  const deadLetters = open(`${SYSTEM};DEADLETTER`, RECEIVE);
  const guarded = ends("guarded", { Authenticate: mqoa.MQ_AUTHENTICATE, PrivLevel: mqoa.MQ_PRIV_LEVEL_BODY });
  const visited = ends("visited", { transactional: true });
  const far = open(FAR_QUEUE, SEND);
  const event = new mqoa.MSMQEvent();
  const fromFar = ends("from-far");
  // One old message must not hold the disk.
  message({ Delivery: MQMSG_DELIVERY_RECOVERABLE }).Send(ends("forgotten").writer);

  return {
    express: [1, () => roundTrip(plain, 100)],
    recoverable: [1, () => roundTrip(plain, 3, { Delivery: MQMSG_DELIVERY_RECOVERABLE })],
    large: [50, () => roundTrip(plain, 1, { Extension: Buffer.alloc(2_000_000) })],
    transactions: [
      1,
      () => {
        const sending = begin();
        for (let index = 0; index < 10; index++) message(`entry ${index}`).Send(ledger.writer, sending);
        sending.Commit();
        for (const end of ["Abort", "Commit"]) {
          const Transaction = begin();
          for (let index = 0; index < 10; index++)
            assert.equal(ledger.reader.Receive({ Transaction, ...NOW }).Label, `entry ${index}`);
          Transaction[end]();
        }
      },
    ],
    "journals and acknowledgments": [
      1,
      () => {
        roundTrip(journaled, 5, { Ack: mqoa.MQMSG_ACKNOWLEDGMENT_FULL_RECEIVE, AdminQueueInfo: admin.info });
        assert.deepEqual([drain(journal), drain(admin.reader)], [5, 5]);
      },
    ],
    expiry: [
      1,
      () => {
        const asks = { Ack: mqoa.MQMSG_ACKNOWLEDGMENT_NACK_RECEIVE, AdminQueueInfo: lateAdmin.info };
        message({ MaxTimeToReceive: 1, Journal: mqoa.MQMSG_DEADLETTER, ...asks }).Send(unread.writer);
        drain(deadLetters);
        drain(lateAdmin.reader);
      },
    ],
    "signed and private": [
      2,
      () =>
        roundTrip(guarded, 2, {
          AuthLevel: mqoa.MQMSG_AUTH_LEVEL_ALWAYS,
          PrivLevel: mqoa.MQMSG_PRIV_LEVEL_BODY_ENHANCED,
        }),
    ],
    "queues created and deleted": [
      2,
      (round) => {
        const brief = ends(round % 4 ? `brief-${round}` : `.\\brief-${round}`, { Journal: 1 });
        roundTrip(brief, 2);
        message("left behind").Send(brief.writer);
        brief.info.Delete();
      },
    ],
    "handles opened and dropped": [
      1,
      () => {
        open(plain.info, SEND).Close();
        message("seen").Send(open(plain.info, SEND));
        assert.equal(open(plain.info, RECEIVE).PeekCurrent(NOW).Label, "seen");
        assert.equal(drain(plain.reader), 1);
        message("never committed").Send(ledger.writer, begin());
      },
    ],
    events: [
      1,
      async () => {
        plain.reader.EnableNotification(event);
        await Promise.all([once(event, "Arrived"), message("news").SendAsync(plain.writer)]);
        assert.equal(drain(plain.reader), 1);
      },
    ],
    "asynchronous calls": [
      1,
      async () => {
        const waiting = ledger.reader.ReceiveAsync({ Transaction: MQ_SINGLE_MESSAGE, ...SOON });
        await mqoa.withTransaction(async () => message("awaited").SendAsync(ledger.writer));
        assert.equal((await waiting).Label, "awaited");
        await assert.rejects(plain.reader.PeekAsync({ Signal: AbortSignal.timeout(1) }));
      },
    ],
    "another computer": [
      5,
      async () => {
        const asks = { Ack: mqoa.MQMSG_ACKNOWLEDGMENT_FULL_RECEIVE, AdminQueueInfo: fromFar.info };
        for (let index = 0; index < 5; index++) message({ Body: "order", ...asks }).Send(far, MQ_SINGLE_MESSAGE);
        for (let index = 0; index < 5; index++)
          assert.equal((await fromFar.reader.ReceiveAsync(SOON))?.MsgClass, mqoa.MQMSG_CLASS_ACK_RECEIVE);
      },
    ],
    "short-lived processes": [
      50,
      async () => {
        const args = ["--input-type=module", "-e", VISITOR, visited.info.FormatName];
        await assert.rejects(promisify(execFile)(process.execPath, args), { signal: "SIGKILL" });
        assert.equal((await visited.reader.ReceiveAsync(SOON))?.AbortCount, 1);
      },
    ],
  };
}
