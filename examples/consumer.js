// A consumer that retries a failing message, then moves it aside and carries on.
import {
  consume,
  MQ_DENY_NONE,
  MQ_PEEK_ACCESS,
  MQ_RECEIVE_ACCESS,
  MQ_SEND_ACCESS,
  MQ_SINGLE_MESSAGE,
  MSMQMessage,
  MSMQQueueInfo,
} from "mqoa";
import "./scratch-home.js";

const info = new MSMQQueueInfo();
info.PathName = ".\\private$\\payments";
info.Create({ IsTransactional: true });

const writer = info.Open(MQ_SEND_ACCESS, MQ_DENY_NONE);
const message = new MSMQMessage();
for (const body of ["not JSON", '{"amount": 25}']) {
  message.Body = body;
  message.Send(writer, MQ_SINGLE_MESSAGE);
}

const stop = new AbortController();
function pay(payment) {
  console.log(`paid ${JSON.parse(payment.Body).amount}`);
  stop.abort();
}
await consume(info.Open(MQ_RECEIVE_ACCESS, MQ_DENY_NONE), pay, {
  maxAttempts: 3,
  signal: stop.signal,
  onError: (error, failed) => console.log(`try ${failed.AbortCount + 1} failed: ${error.name}`),
});

info.FormatName = "DIRECT=OS:.\\private$\\payments;poison";
console.log(`set aside: ${info.Open(MQ_PEEK_ACCESS, MQ_DENY_NONE).Peek().Body}`);
