// The few queue operations that the actors need, through the public classes or straight on the store.
import { join } from "node:path";
import { openLocalStore } from "../../../../dist/store/local/open.js";
import { batch, put, release, remove, takeFirst } from "../../contract/support.js";

export const QUEUES = ["plain", "in", "out"];

export async function connect(via, home, options) {
  return via === "classes" ? await throughClasses(home) : throughStore(home, options);
}

async function throughClasses(home) {
  process.env.MQOA_HOME = home;
  const mqoa = await import("mqoa");
  const handles = new Map();
  const infoOf = (name) => Object.assign(new mqoa.MSMQQueueInfo(), { PathName: `.\\private$\\${name}` });
  const open = (name, access) => {
    if (!handles.has(name + access)) handles.set(name + access, infoOf(name).Open(access, mqoa.MQ_DENY_NONE));
    return handles.get(name + access);
  };
  const send = (name, Body, durable, transaction) => {
    const Delivery = durable ? mqoa.MQMSG_DELIVERY_RECOVERABLE : mqoa.MQMSG_DELIVERY_EXPRESS;
    Object.assign(new mqoa.MSMQMessage(), { Body, Delivery }).Send(open(name, mqoa.MQ_SEND_ACCESS), transaction);
  };
  const receive = (name, ReceiveTimeout, Transaction) =>
    open(name, mqoa.MQ_RECEIVE_ACCESS).Receive({ Transaction, ReceiveTimeout })?.Body ?? null;
  return {
    create() {
      for (const name of QUEUES) infoOf(name).Create(name !== "plain");
    },
    send: (name, body, durable) => send(name, body, durable, mqoa.MQ_NO_TRANSACTION),
    receive: (name, timeoutMs) => receive(name, timeoutMs, mqoa.MQ_NO_TRANSACTION),
    begin() {
      const transaction = new mqoa.MSMQTransactionDispenser().BeginTransaction();
      return {
        send: (name, body) => send(name, body, true, transaction),
        receive: (name, timeoutMs) => receive(name, timeoutMs, transaction),
        commit: () => transaction.Commit(),
        abort: () => transaction.Abort(),
      };
    },
  };
}

function throughStore(home, options) {
  const store = openLocalStore(join(home, "store"), { segmentBytes: 16384, ...options });
  const idOf = (name) => QUEUES.indexOf(name) + 1;
  const commit = (operations, durable) => {
    const outcome = store.commit(batch(operations, { durable }));
    if (outcome !== "committed") throw new Error(`A commit ended in ${outcome}`);
  };
  const giveBack = (claims) =>
    claims.length > 0 &&
    commit(
      claims.map((claim) => release(claim)),
      false,
    );
  const take = (name, timeoutMs, mode) => {
    const token = store.token(idOf(name));
    const first = takeFirst(store, mode, idOf(name));
    if (first) return first;
    giveBack(store.adoptOrphans(1000));
    store.wait(idOf(name), token, timeoutMs);
    return takeFirst(store, mode, idOf(name));
  };
  return {
    create() {},
    send: (name, body, durable) => commit([put(body, { queue: idOf(name), durable })], durable),
    receive: (name, timeoutMs) => take(name, timeoutMs, "remove")?.bytes ?? null,
    begin() {
      const [puts, claims] = [[], []];
      return {
        send: (name, body) => puts.push(put(body, { queue: idOf(name), durable: true })),
        receive(name, timeoutMs) {
          const claim = take(name, timeoutMs, "claim");
          if (claim) claims.push(claim);
          return claim?.bytes ?? null;
        },
        commit: () => commit([...claims.map((claim) => remove(claim, true)), ...puts], true),
        abort: () => giveBack(claims),
      };
    },
  };
}
