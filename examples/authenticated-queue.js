// A queue that takes only signed messages, and tells the reader who signed each one.
import { X509Certificate } from "node:crypto";
import {
  getCertificates,
  MQ_AUTHENTICATE,
  MQ_DENY_NONE,
  MQ_RECEIVE_ACCESS,
  MQ_SEND_ACCESS,
  MQMSG_ACKNOWLEDGMENT_NACK_REACH_QUEUE,
  MQMSG_AUTH_LEVEL_ALWAYS,
  MQMSG_AUTH_LEVEL_NONE,
  MQMSG_CLASS_NACK_BAD_SIGNATURE,
  MSMQMessage,
  MSMQQueueInfo,
  revokeCertificate,
  senderSid,
} from "mqoa";
import "./scratch-home.js";

const payments = new MSMQQueueInfo();
payments.PathName = ".\\private$\\payments";
payments.Authenticate = MQ_AUTHENTICATE;
payments.Create();

const acknowledgments = new MSMQQueueInfo();
acknowledgments.PathName = ".\\private$\\acknowledgments";
acknowledgments.Create();

const outbox = payments.Open(MQ_SEND_ACCESS, MQ_DENY_NONE);

function send(label, authLevel) {
  const message = new MSMQMessage();
  message.Label = label;
  message.Body = "pay 100";
  message.AuthLevel = authLevel;
  // Send succeeds even if the queue refuses the message, so ask to be told.
  message.Ack = MQMSG_ACKNOWLEDGMENT_NACK_REACH_QUEUE;
  message.AdminQueueInfo = acknowledgments;
  message.Send(outbox);
}

function readAll(info) {
  const queue = info.Open(MQ_RECEIVE_ACCESS, MQ_DENY_NONE);
  const messages = [];
  const next = () => queue.Receive({ ReceiveTimeout: 0 });
  for (let message = next(); message; message = next()) messages.push(message);
  queue.Close();
  return messages;
}

// The first signed Send makes and registers this user's certificate.
send("signed", MQMSG_AUTH_LEVEL_ALWAYS);
send("unsigned", MQMSG_AUTH_LEVEL_NONE);
const [mine] = getCertificates();
revokeCertificate(mine.Fingerprint);
send("signed after revocation", MQMSG_AUTH_LEVEL_ALWAYS);

for (const message of readAll(payments)) {
  console.log(`received "${message.Label}", authenticated: ${message.IsAuthenticated2}`);
  console.log(
    `  from ${senderSid(message.SenderId)}, certificate ${new X509Certificate(message.SenderCertificate).subject}`,
  );
}
for (const { Label, MsgClass } of readAll(acknowledgments)) {
  if (MsgClass === MQMSG_CLASS_NACK_BAD_SIGNATURE) console.log(`refused "${Label}"`);
}
