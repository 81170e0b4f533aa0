// A queue that takes only private messages, and both ways to encrypt one. The reader always gets the clear body.
import {
  encryptBody,
  MQ_DENY_NONE,
  MQ_PRIV_LEVEL_BODY,
  MQ_RECEIVE_ACCESS,
  MQ_SEND_ACCESS,
  MQMSG_PRIV_LEVEL_BODY_ENHANCED,
  MSMQMessage,
  MSMQQueueInfo,
  rotateEncryptionKey,
} from "mqoa";
import "./scratch-home.js";

const salaries = new MSMQQueueInfo();
salaries.PathName = ".\\private$\\salaries";
salaries.PrivLevel = MQ_PRIV_LEVEL_BODY;
salaries.Create();
const outbox = salaries.Open(MQ_SEND_ACCESS, MQ_DENY_NONE);

const simple = new MSMQMessage();
simple.Label = "encrypted by the queue manager";
simple.Body = "grade 1: 52,000";
simple.PrivLevel = MQMSG_PRIV_LEVEL_BODY_ENHANCED;
simple.Send(outbox);

// A new key does not lock out the message that is waiting.
rotateEncryptionKey();

const sealed = encryptBody(salaries.FormatName, Buffer.from("grade 2: 61,000"));
const own = new MSMQMessage();
own.Label = "encrypted by the application";
own.Body = sealed.Body;
own.DestinationSymmetricKey = sealed.DestinationSymmetricKey;
// Any GUID of your own: it says that the application sets what MSMQ otherwise would.
own.ConnectorTypeGuid = "{D799254D-1303-466A-8A4E-7B8E4562E6FA}";
own.PrivLevel = MQMSG_PRIV_LEVEL_BODY_ENHANCED;
own.Send(outbox);

const inbox = salaries.Open(MQ_RECEIVE_ACCESS, MQ_DENY_NONE);
const next = () => inbox.Receive({ ReceiveTimeout: 0 });
for (let message = next(); message; message = next()) console.log(`${message.Label}: ${message.Body}`);
