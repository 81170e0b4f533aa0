// A public queue that keeps a copy of every message received from it.
import {
  MQ_DENY_NONE,
  MQ_JOURNAL,
  MQ_PEEK_ACCESS,
  MQ_RECEIVE_ACCESS,
  MQ_SEND_ACCESS,
  MSMQMessage,
  MSMQQueueInfo,
} from "mqoa";
import "./scratch-home.js";

const info = new MSMQQueueInfo();
info.PathName = ".\\invoices";
info.Journal = MQ_JOURNAL;
info.Create();
console.log(`created ${info.FormatName}`);

const message = new MSMQMessage();
message.Label = "invoice 1001";
message.Send(info.Open(MQ_SEND_ACCESS, MQ_DENY_NONE));
console.log(`received ${info.Open(MQ_RECEIVE_ACCESS, MQ_DENY_NONE).Receive().Label}`);

const journalInfo = new MSMQQueueInfo();
journalInfo.FormatName = `${info.FormatName};JOURNAL`;
console.log(`the journal has ${journalInfo.Open(MQ_PEEK_ACCESS, MQ_DENY_NONE).Peek().Label}`);
