import { CreateObject, MQ_DENY_NONE, MQ_RECEIVE_ACCESS, MQ_SEND_ACCESS, MSMQMessage, withTransaction } from "mqoa";
import { Dictionary } from "mqoa/vb";

const info = CreateObject("MSMQ.MSMQQueueInfo");
info.PathName = ".\\private$\\orders";
info.Create({ IsTransactional: true });
const message = new MSMQMessage();
message.Body = "12 pencils";
withTransaction(() => message.Send(info.Open(MQ_SEND_ACCESS, MQ_DENY_NONE)));

const queue = info.Open(MQ_RECEIVE_ACCESS, MQ_DENY_NONE);
const seen = new Dictionary();
seen.Add("body", String((await queue.ReceiveAsync())?.Body));
// @ts-expect-error The types are real ones: a label is no number.
message.Label satisfies number;
console.log(`${String(seen.Item("body"))}, then ${queue.PeekFirstByLookupId()}`);
