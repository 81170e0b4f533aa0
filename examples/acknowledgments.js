// Hearing whether each message was received in time.
import {
  MQ_DENY_NONE,
  MQ_RECEIVE_ACCESS,
  MQ_SEND_ACCESS,
  MQMSG_ACKNOWLEDGMENT_FULL_RECEIVE,
  MQMSGCLASS,
  MSMQMessage,
  MSMQQueueInfo,
} from "mqoa";
import "./scratch-home.js";

const [quotes, admin] = ["quotes", "admin"].map((name) => {
  const info = new MSMQQueueInfo();
  info.PathName = `.\\private$\\${name}`;
  info.Create();
  return info;
});

const message = new MSMQMessage();
message.Ack = MQMSG_ACKNOWLEDGMENT_FULL_RECEIVE;
message.AdminQueueInfo = admin;
const writer = quotes.Open(MQ_SEND_ACCESS, MQ_DENY_NONE);
for (const [label, seconds] of [
  ["read in time", 60],
  ["never read", 1],
]) {
  message.Label = label;
  message.MaxTimeToReceive = seconds;
  message.Send(writer);
}
quotes.Open(MQ_RECEIVE_ACCESS, MQ_DENY_NONE).Receive();

const acknowledgments = admin.Open(MQ_RECEIVE_ACCESS, MQ_DENY_NONE);
for (const ack of [acknowledgments.Receive(), acknowledgments.Receive()])
  console.log(`${ack.Label}: ${MQMSGCLASS[ack.MsgClass]}`);
