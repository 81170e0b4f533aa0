// MSMQQueueInfo.Open (OPEN).
import {
  MQ_ADMIN_ACCESS,
  MQ_DENY_NONE,
  MQ_DENY_RECEIVE_SHARE,
  MQ_PEEK_ACCESS,
  MQ_RECEIVE_ACCESS,
  MQ_SEND_ACCESS,
} from "../model/constants.js";
import { MSMQError, quote } from "../model/errors.js";
import { JOURNAL, printFormatName } from "../model/format-name.js";
import type { Caller } from "../security/identity.js";
import { MQSEC_PEEK_MESSAGE, MQSEC_RECEIVE_JOURNAL_MESSAGE, MQSEC_RECEIVE_MESSAGE } from "../security/permissions.js";
import type { QueueId } from "../store/store.js";
import { requireRights } from "./access.js";
import type { Mark } from "./handles.js";
import type { QueueManager } from "./manager.js";
import { journalOf, SYSTEM_QUEUE_IDS } from "./queue-ids.js";
import { Reader, type Source } from "./reader.js";
import type { QueueReader } from "./reading.js";
import { type QueueName, unsupportedName } from "./resolver.js";
import { openSubqueue } from "./subqueues.js";

const READING_MODES: readonly number[] = [
  MQ_RECEIVE_ACCESS,
  MQ_PEEK_ACCESS,
  MQ_RECEIVE_ACCESS | MQ_ADMIN_ACCESS,
  MQ_PEEK_ACCESS | MQ_ADMIN_ACCESS,
];

export function checkAccessMode(name: string, access: number, shareMode: number): void {
  let cause: string;
  if (access !== MQ_SEND_ACCESS && !READING_MODES.includes(access)) {
    cause = `Access must be 1 (receive), 2 (send), 32 (peek), or 129 or 160 for an outgoing queue, not ${access}`;
  } else if (shareMode !== MQ_DENY_NONE && shareMode !== MQ_DENY_RECEIVE_SHARE) {
    cause = `ShareMode must be 0 or 1, not ${shareMode}`;
  } else if (access === MQ_SEND_ACCESS && shareMode === MQ_DENY_RECEIVE_SHARE) {
    cause = "send access takes only the ShareMode MQ_DENY_NONE";
  } else return;
  throw new MSMQError("MQ_ERROR_UNSUPPORTED_ACCESS_MODE", `The queue ${quote(name)} cannot be opened: ${cause}.`);
}

/** System queues and outgoing queues hold everybody's messages. */
function requireAdministrator(manager: QueueManager, name: string, caller: Caller): void {
  if (manager.isAdministrator(caller)) return;
  throw new MSMQError("MQ_ERROR_ACCESS_DENIED", `Only the computer's administrator may read ${quote(name)}.`);
}

export function openReader(
  manager: QueueManager,
  name: QueueName,
  access: number,
  shareMode: number,
  caller: Caller,
): QueueReader {
  checkAccessMode(name.text, access, shareMode);
  const mayReceive = (access & MQ_RECEIVE_ACCESS) !== 0;
  const marks: Mark[] = ["open"];
  if (mayReceive) marks.push("receives");
  if (shareMode === MQ_DENY_RECEIVE_SHARE) marks.push("denies");
  const open = (id: QueueId): (() => void) => manager.handles.open(id, name.text, marks);
  const reader = (source: Omit<Source, "name" | "mayReceive">, close = open(source.id)): Reader =>
    new Reader(manager, { ...source, name: name.text, mayReceive }, close);

  if (access & MQ_ADMIN_ACCESS) {
    requireAdministrator(manager, name.text, caller);
    return reader({ id: manager.routes.outgoingFor(name).id, queue: null, transactional: false });
  }

  const element = manager.resolver.single(name, "read from");
  if (element.kind === "http") throw unsupportedName(name.text, "read from", "an HTTP name can only be sent to");
  const location = manager.resolver.locate(element);
  if (location.kind === "remote") {
    return manager.remoteAccess(location.computer, caller).open(printFormatName(element), access, shareMode);
  }
  if (location.kind === "system") {
    requireAdministrator(manager, name.text, caller);
    const transactional = location.queue === "DEADXACT" || location.queue === "REFUSED";
    return reader({ id: SYSTEM_QUEUE_IDS[location.queue], queue: null, transactional });
  }

  const { queue, suffix } = location;
  const { id, security, transactional } = queue.definition;
  const receiveRights = suffix === JOURNAL ? MQSEC_RECEIVE_JOURNAL_MESSAGE : MQSEC_RECEIVE_MESSAGE;
  requireRights(name.text, security, caller, mayReceive ? receiveRights : MQSEC_PEEK_MESSAGE);
  if (suffix === "" || suffix === JOURNAL) return reader({ id: suffix ? journalOf(id) : id, queue, transactional });
  const subqueue = openSubqueue(manager, queue, suffix, open);
  return reader({ id: subqueue.id, queue, transactional }, subqueue.close);
}
