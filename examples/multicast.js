// One send reaches every queue that is bound to a multicast address. On one computer this uses no network.
import { MQ_DENY_NONE, MQ_RECEIVE_ACCESS, MSMQDestination, MSMQMessage, MSMQQueueInfo } from "mqoa";
import "./scratch-home.js";

const listeners = ["screen", "archive"].map((name) => {
  const info = new MSMQQueueInfo();
  info.PathName = `.\\private$\\${name}`;
  info.MulticastAddress = "234.1.1.1:8001";
  info.Create();
  return info;
});

const group = new MSMQDestination();
group.FormatName = "MULTICAST=234.1.1.1:8001";
const price = new MSMQMessage();
price.Body = 101.25;
price.Send(group);

for (const info of listeners)
  console.log(`${info.PathName} got ${info.Open(MQ_RECEIVE_ACCESS, MQ_DENY_NONE).Receive().Body}`);
