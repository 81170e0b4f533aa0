import { expect } from "chai";
import { MSMQError, MSMQMessage, MSMQQueueInfo, MSMQTransactionDispenser } from "mqoa";

export const SEND = 2;
export const RECEIVE = 1;
export const PEEK = 32;
export const SYSTEM = "DIRECT=OS:.\\SYSTEM$";
export const REMOTE = "DIRECT=OS:elsewhere.invalid\\private$\\q";

/** An MSMQQueueInfo for a path name or a format name. */
export function info(name, properties = {}) {
  const queue = new MSMQQueueInfo();
  queue[/^[a-z]+=/i.test(name) ? "FormatName" : "PathName"] = name;
  return Object.assign(queue, properties);
}

/** Creates a queue. A bare name is that of a private queue. */
export function create(name = "q", { transactional = false, ...properties } = {}) {
  const queue = info(name.includes("\\") ? name : `.\\private$\\${name}`, properties);
  queue.Create(transactional);
  return queue;
}

export function open(queue, access, shareMode = 0) {
  return (typeof queue === "string" ? info(queue) : queue).Open(access, shareMode);
}

export function message(properties = {}) {
  return Object.assign(new MSMQMessage(), typeof properties === "string" ? { Label: properties } : properties);
}

/** Sends one message, given by its label or its properties, and gives it back. */
export function send(queue, properties, transaction) {
  const handle = open(queue, SEND);
  try {
    const sent = message(properties);
    sent.Send(handle, transaction);
    return sent;
  } finally {
    handle.Close();
  }
}

/** A new queue holding messages with these labels, and a handle that receives from it. */
export function filled(labels, options = {}) {
  const queue = create("q", options);
  for (const label of labels) send(queue, label, options.transactional ? 3 : 0);
  return { queue, reader: open(queue, RECEIVE) };
}

/** What the queue holds, without removing it. */
export function contents(queue, access = PEEK) {
  const handle = open(queue, access);
  const wants = { WantDestinationQueue: true, WantConnectorType: true };
  const found = [];
  for (let each = handle.PeekFirstByLookupId(wants); each; ) {
    found.push(each);
    each = handle.PeekNextByLookupId({ LookupId: each.LookupId, ...wants });
  }
  handle.Close();
  return found;
}

export function labels(queue, access) {
  return contents(queue, access).map((each) => each.Label);
}

export function classes(queue) {
  return contents(queue).map((each) => each.MsgClass);
}

export function begin() {
  return new MSMQTransactionDispenser().BeginTransaction();
}

function check(error, code, texts) {
  expect(error, `${code} should have been raised`).to.be.an("error");
  if (!(error instanceof MSMQError)) throw error;
  expect(error.code, error.message).to.be.oneOf([code, `MQ_ERROR_${code}`]);
  for (const text of texts) expect(error.message).to.include(text);
  return error;
}

/** Asserts that the call raises this code (MQ_ERROR_ may be left off), with a message that has these texts in it. */
export function raises(call, code, ...texts) {
  let thrown;
  try {
    call();
  } catch (error) {
    thrown = error;
  }
  return check(thrown, code, texts);
}

export async function rejects(promise, code, ...texts) {
  const thrown = await promise.then(
    () => undefined,
    (error) => error,
  );
  return check(thrown, code, texts);
}
