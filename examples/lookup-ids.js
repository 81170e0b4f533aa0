// Walking a queue backwards by lookup id, and taking one message out of the middle.
import { MQ_DENY_NONE, MQ_RECEIVE_ACCESS, MQ_SEND_ACCESS, MSMQMessage, MSMQQueueInfo } from "mqoa";
import "./scratch-home.js";

const info = new MSMQQueueInfo();
info.PathName = ".\\private$\\jobs";
info.Create();

const writer = info.Open(MQ_SEND_ACCESS, MQ_DENY_NONE);
const message = new MSMQMessage();
for (const label of ["print", "cancelled", "ship"]) {
  message.Label = label;
  message.Send(writer);
}

const queue = info.Open(MQ_RECEIVE_ACCESS, MQ_DENY_NONE);
for (let job = queue.PeekLastByLookupId(); job; job = queue.PeekPreviousByLookupId(job.LookupId)) {
  console.log(`${job.LookupId} ${job.Label}`);
  if (job.Label === "cancelled") queue.ReceiveByLookupId(job.LookupId);
}
console.log(`left: ${queue.Receive().Label}, ${queue.Receive().Label}`);
