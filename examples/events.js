// Being told of arrivals. Each EnableNotification arms one event, so the handler arms the next.
import {
  MQ_DENY_NONE,
  MQ_ERROR_IO_TIMEOUT,
  MQ_RECEIVE_ACCESS,
  MQ_SEND_ACCESS,
  MSMQEvent,
  MSMQMessage,
  MSMQQueueInfo,
} from "mqoa";
import "./scratch-home.js";

const info = new MSMQQueueInfo();
info.PathName = ".\\private$\\alerts";
info.Create();

const event = new MSMQEvent();
event.on("Arrived", (queue) => {
  // Another receiver may have been quicker, so do not wait.
  console.log(`arrived: ${queue.Receive({ ReceiveTimeout: 0 })?.Label}`);
  queue.EnableNotification({ Event: event, ReceiveTimeout: 200 });
});
event.on("ArrivedError", (_queue, code) => console.log(code === MQ_ERROR_IO_TIMEOUT ? "all quiet" : `failed: ${code}`));
info.Open(MQ_RECEIVE_ACCESS, MQ_DENY_NONE).EnableNotification(event);

const writer = info.Open(MQ_SEND_ACCESS, MQ_DENY_NONE);
const alert = new MSMQMessage();
for (const label of ["disk low", "disk full"]) {
  alert.Label = label;
  alert.Send(writer);
}
