import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import {
  MQ_DENY_NONE,
  MQ_RECEIVE_ACCESS,
  MQ_SEND_ACCESS,
  MQMSG_ACKNOWLEDGMENT_NACK_REACH_QUEUE,
  MSMQMessage,
  MSMQQueueInfo,
} from "mqoa";

export const CONNECTOR = "{0A0B0C0D-0000-4000-8000-000000000001}";

export const named = (FormatName) => Object.assign(new MSMQQueueInfo(), { FormatName });
export const systemQueue = (name) => named(`DIRECT=OS:.\\SYSTEM$;${name}`);

export function createQueue(name, properties = {}, createArguments = {}) {
  const info = Object.assign(new MSMQQueueInfo(), { PathName: `.\\private$\\${name}` }, properties);
  info.Create(createArguments);
  return info;
}

export function using(info, access, work) {
  const queue = info.Open(access, MQ_DENY_NONE);
  try {
    return work(queue);
  } finally {
    queue.Close();
  }
}

export const messageWith = (properties) => Object.assign(new MSMQMessage(), { Body: "text" }, properties);

export function send(info, properties, transaction) {
  using(info, MQ_SEND_ACCESS, (queue) => messageWith(properties).Send(queue, transaction));
}

export function drain(info) {
  return using(info, MQ_RECEIVE_ACCESS, (queue) => {
    const messages = [];
    const next = () => queue.Receive({ ReceiveTimeout: 0 });
    for (let message = next(); message; message = next()) messages.push(message);
    return messages;
  });
}

/** Sends a message. Gives it as it was received, or else the class of its negative acknowledgment. */
export function fate(info, properties) {
  const AdminQueueInfo = createQueue("fates");
  send(info, { ...properties, Ack: MQMSG_ACKNOWLEDGMENT_NACK_REACH_QUEUE, AdminQueueInfo });
  const outcomes = [...drain(info), ...drain(AdminQueueInfo).map(({ MsgClass }) => MsgClass)];
  AdminQueueInfo.Delete();
  if (outcomes.length !== 1) throw new Error(`one message had ${outcomes.length} outcomes`);
  return outcomes[0];
}

/** Runs statements in another process on the same home, with the package's exports as `mqoa`. */
export function inOtherProcess(statements) {
  const program = `import * as mqoa from ${JSON.stringify(new URL("../../dist/index.js", import.meta.url))}; ${statements}`;
  return execFileSync(process.execPath, ["--input-type=module", "-e", program], { encoding: "utf8" });
}

/** Whether any file under the folder holds the text, in UTF-8 or UTF-16. */
export function isOnDisk(folder, text) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.some((file) => {
    const bytes = readFileSync(join(file.parentPath, file.name));
    return bytes.includes(text) || bytes.includes(Buffer.from(text, "utf16le"));
  });
}
