// npm start: one process sends prioritised orders; another browses them and receives them in a transaction.
import { execFileSync } from "node:child_process";
import {
  MQ_DENY_NONE,
  MQ_RECEIVE_ACCESS,
  MQ_SEND_ACCESS,
  MQ_SINGLE_MESSAGE,
  MQMSG_DELIVERY_RECOVERABLE,
  MSMQMessage,
  MSMQQueueInfo,
  MSMQTransactionDispenser,
} from "mqoa";
import "./scratch-home.js";

function queueInfo(pathName) {
  const info = new MSMQQueueInfo();
  info.PathName = pathName;
  return info;
}

// MSMQ ignores priority in a transaction, so orders come in through a plain queue and go on to a transactional one.
const inbox = queueInfo(".\\private$\\inbox");
const accepted = queueInfo(".\\private$\\accepted");

function shop() {
  const queue = inbox.Open(MQ_SEND_ACCESS, MQ_DENY_NONE);
  for (const [label, priority, body] of [
    ["standard", 3, "12 pencils"],
    ["economy", 1, "1 ream of paper"],
    ["rush", 7, "2 printer cartridges"],
  ]) {
    const order = new MSMQMessage();
    order.Label = label;
    order.Priority = priority;
    order.Body = body;
    order.Delivery = MQMSG_DELIVERY_RECOVERABLE;
    order.Send(queue);
    console.log(`shop: sent "${label}" with priority ${priority}`);
  }
  queue.Close();
}

function warehouse() {
  const dispenser = new MSMQTransactionDispenser();
  const incoming = inbox.Open(MQ_RECEIVE_ACCESS, MQ_DENY_NONE);
  const forward = accepted.Open(MQ_SEND_ACCESS, MQ_DENY_NONE);
  for (let order = incoming.PeekFirstByLookupId(); order; order = incoming.PeekNextByLookupId(order.LookupId)) {
    console.log(`warehouse: lookup id ${order.LookupId} is "${order.Label}", priority ${order.Priority}`);
    order.Send(forward, MQ_SINGLE_MESSAGE);
    incoming.ReceiveByLookupId(order.LookupId);
  }

  const orders = accepted.Open(MQ_RECEIVE_ACCESS, MQ_DENY_NONE);
  const picking = dispenser.BeginTransaction();
  const next = () => orders.Receive({ Transaction: picking, ReceiveTimeout: 0 });
  for (let order = next(); order; order = next()) console.log(`warehouse: received ${order.Body} in a transaction`);
  picking.Commit();
  console.log(`warehouse: committed; orders left: ${orders.PeekFirstByLookupId() ? "some" : "none"}`);
}

const role = { shop, warehouse }[process.argv[2]];
if (role) role();
else {
  inbox.Create();
  accepted.Create({ IsTransactional: true });
  for (const each of ["shop", "warehouse"])
    execFileSync(process.execPath, [import.meta.filename, each], { stdio: "inherit" });
}
