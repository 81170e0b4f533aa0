// The names that tools take: path names, format names, and a short spelling that needs no quoting in a shell.
import { isPrivate, type QueueDefinition } from "../../manager/definitions.js";
import { findList } from "../../manager/lists.js";
import type { QueueManager } from "../../manager/manager.js";
import { type QueueName, queueName } from "../../manager/resolver.js";
import { MSMQError, quote } from "../../model/errors.js";
import { printFormatName } from "../../model/format-name.js";
import { illegalPathName, readPathName } from "../../model/path-name.js";

/** Before a destination's name, it means this computer's outgoing queue for that destination. */
export const OUTGOING_PREFIX = "outgoing:";

export function isOutgoingName(text: string): boolean {
  return text.toLowerCase().startsWith(OUTGOING_PREFIX);
}

const FORMAT_NAME = /^(direct|public|private|machine|dl|multicast|connector)=/i;
const SHORT_NAME = /^(?:\/\/([^/]+)\/)?(?:(private|public|system|list)\$?\/)?(.*)$/is;
// What a shell leaves of .\private$\name and .\name when they are not quoted.
const LOST_BACKSLASHES = /^\.|private\$/i;

/** `[//computer/][private/|public/|system/|list/]name[+suffix]`, a path name, a format name or an ADsPath. */
export function toolName(manager: QueueManager, given: string): QueueName {
  const text = (isOutgoingName(given) ? given.slice(OUTGOING_PREFIX.length) : given).replace(/^formatname:/i, "");
  if (FORMAT_NAME.test(text)) return queueName(text);
  if (/^ldap:\/\//i.test(text)) return queueName(printFormatName(manager.resolver.resolveAdsPath(text)));
  if (text.includes("\\")) return fromPath(manager, text);

  const [, computer = ".", kind = "", name = ""] = SHORT_NAME.exec(text) ?? [];
  if (!kind && LOST_BACKSLASHES.test(name)) {
    throw illegalPathName(given, "it seems to have lost its backslashes. Put a path in single quotes, or write NAME");
  }
  switch (kind.toLowerCase()) {
    case "list":
      return queueName(`DL=${findList(manager, name).guid}`);
    case "system":
      return queueName(`DIRECT=OS:${computer}\\SYSTEM$;${name}`);
    case "public":
      return fromPath(manager, `${computer}\\${name}`);
    default:
      return fromPath(manager, `${computer}\\private$\\${name}`);
  }
}

/** The name of a queue itself. An outgoing queue's name must not be taken for its destination's. */
export function ownName(manager: QueueManager, text: string): QueueName {
  if (!isOutgoingName(text)) return toolName(manager, text);
  throw new MSMQError(
    "MQ_ERROR_UNSUPPORTED_FORMATNAME_OPERATION",
    `${quote(text)} is an outgoing queue, which has no settings.`,
  );
}

/** MSMQ has no path name for a journal, a subqueue or another computer's private queue: those get a direct name. */
function fromPath(manager: QueueManager, given: string): QueueName {
  const text = given.replace("+", ";");
  const [main = "", suffix] = text.split(";");
  const path = readPathName(main);
  const isRemotePrivate = typeof path !== "string" && path.isPrivate && !manager.computer.isCalled(path.computer);
  if (suffix === undefined && !isRemotePrivate) return { form: "path", text };
  return queueName(`DIRECT=${/^\d+(\.\d+){3}\\/.test(main) ? "TCP" : "OS"}:${text}`);
}

/** The short spelling of one of this computer's queues. */
export function shortName(isPrivateQueue: boolean, name: string): string {
  if (!isPrivateQueue) return `public/${name}`;
  return /[/:=]/.test(name) || LOST_BACKSLASHES.test(name) ? `private/${name}` : name;
}

export function shortNameOf(queue: QueueDefinition): string {
  return shortName(isPrivate(queue), queue.name);
}
