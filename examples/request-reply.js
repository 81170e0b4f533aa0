// A request names the queue for its reply, and the reply carries the request's Id.
import { MQ_DENY_NONE, MQ_RECEIVE_ACCESS, MQ_SEND_ACCESS, MSMQMessage, MSMQQueueInfo } from "mqoa";
import "./scratch-home.js";

const [requests, replies] = ["requests", "replies"].map((name) => {
  const info = new MSMQQueueInfo();
  info.PathName = `.\\private$\\${name}`;
  info.Create();
  return info;
});

async function server() {
  const request = await requests.Open(MQ_RECEIVE_ACCESS, MQ_DENY_NONE).ReceiveAsync();
  const reply = new MSMQMessage();
  reply.Body = request.Body ** 2;
  reply.CorrelationId = request.Id;
  await reply.SendAsync(request.ResponseQueueInfo.Open(MQ_SEND_ACCESS, MQ_DENY_NONE));
}

async function client() {
  const request = new MSMQMessage();
  request.Body = 12;
  request.ResponseQueueInfo = replies;
  await request.SendAsync(requests.Open(MQ_SEND_ACCESS, MQ_DENY_NONE));
  const reply = await replies.Open(MQ_RECEIVE_ACCESS, MQ_DENY_NONE).ReceiveAsync({ ReceiveTimeout: 5000 });
  console.log(`12 squared is ${reply.Body}; it answers our request: ${reply.CorrelationId.equals(request.Id)}`);
}

await Promise.all([server(), client()]);
