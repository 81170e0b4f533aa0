// A receive from one queue and a send to another, which happen together or not at all.
import {
  MQ_DENY_NONE,
  MQ_RECEIVE_ACCESS,
  MQ_SEND_ACCESS,
  MQ_SINGLE_MESSAGE,
  MSMQMessage,
  MSMQQueueInfo,
  MSMQTransactionDispenser,
} from "mqoa";
import "./scratch-home.js";

function transactionalQueue(name) {
  const info = new MSMQQueueInfo();
  info.PathName = `.\\private$\\${name}`;
  info.Create({ IsTransactional: true });
  return { writer: info.Open(MQ_SEND_ACCESS, MQ_DENY_NONE), reader: info.Open(MQ_RECEIVE_ACCESS, MQ_DENY_NONE) };
}

const orders = transactionalQueue("orders");
const invoices = transactionalQueue("invoices");
const order = new MSMQMessage();
order.Body = "order 7";
order.Send(orders.writer, MQ_SINGLE_MESSAGE);

for (const ending of ["Abort", "Commit"]) {
  const transaction = new MSMQTransactionDispenser().BeginTransaction();
  const invoice = new MSMQMessage();
  invoice.Body = `invoice for ${orders.reader.Receive(transaction).Body}`;
  invoice.Send(invoices.writer, transaction);
  transaction[ending]();
  const [first, second] = [orders, invoices].map(({ reader }) => reader.Peek({ ReceiveTimeout: 0 })?.Body ?? "nothing");
  console.log(`after ${ending}: orders has ${first}, invoices has ${second}`);
}
