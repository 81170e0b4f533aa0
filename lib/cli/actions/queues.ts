// create, update, delete and purge.
import { currentManager } from "../../com/home.js";
import { ownName } from "../../com/tools/names.js";
import { OpenQueue } from "../../com/tools/open-queue.js";
import { settingsData } from "../../com/tools/queue-data.js";
import { familyOf } from "../../manager/definitions.js";
import { deleteList } from "../../manager/lists.js";
import type { QueueManager } from "../../manager/manager.js";
import { journalOf } from "../../manager/queue-ids.js";
import type { QueueName } from "../../manager/resolver.js";
import { hasCode, MSMQError, quote } from "../../model/errors.js";
import { parseFormatName } from "../../model/format-name.js";
import { illegalPathName, printPathName } from "../../model/path-name.js";
import { DEFAULT_QUEUE_PROPERTIES, type QueueProperties } from "../../model/queue-properties.js";
import type { Common } from "../commands/define.js";
import { counted, say } from "../output.js";
import { settingsIn } from "../queue-settings.js";
import { confirm } from "../terminal.js";

type SettingOptions = Common & Partial<QueueProperties>;

export function pathToCreate(manager: QueueManager, text: string): string {
  if (/^list\//i.test(text)) throw illegalPathName(text, 'a list is declared under Lists, for "mqoa apply"');
  const name = ownName(manager, text);
  if (name.form === "path") return name.text;
  const element = parseFormatName(name.text);
  if (element.kind === "direct" && !element.suffix) return printPathName(element.path);
  throw illegalPathName(text, "only a private or a public queue can be created, by its name or its path");
}

export function assertSameMode(name: string, isTransactional: boolean, wanted: boolean): void {
  if (isTransactional === wanted) return;
  throw new MSMQError(
    "MQ_ERROR_QUEUE_EXISTS",
    `The queue ${quote(name)} exists and is ${isTransactional ? "" : "not "}transactional, which cannot be changed.`,
  );
}

export async function create(
  name: string,
  options: SettingOptions & { transactional?: boolean; worldReadable?: boolean; ifMissing?: boolean },
): Promise<void> {
  const manager = currentManager();
  const { queues, caller } = manager;
  const { transactional = false, worldReadable = false } = options;
  const path = pathToCreate(manager, name);
  const properties = { ...DEFAULT_QUEUE_PROPERTIES, ...settingsIn(options) };
  let isNew = true;
  try {
    queues.create(path, { transactional, worldReadable, properties }, caller);
  } catch (error) {
    if (!options.ifMissing || !hasCode(error, "MQ_ERROR_QUEUE_EXISTS")) throw error;
    isNew = false;
  }
  const description = queues.describe({ form: "path", text: path }, caller);
  if (!description) throw manager.resolver.notFound(name);
  const data = settingsData(description);
  assertSameMode(name, data.IsTransactional, transactional);
  await say(options, { Created: isNew, ...data }, isNew ? `Created ${data.PathName}.` : `${data.PathName} is there.`);
}

export async function update(name: string, options: SettingOptions): Promise<void> {
  const changes = settingsIn(options);
  if (Object.keys(changes).length === 0) throw new Error('Name a setting to change: see "mqoa update --help".');
  const manager = currentManager();
  const data = settingsData(manager.queues.update(ownName(manager, name), changes, manager.caller));
  await say(options, data, `Updated ${data.PathName}.`);
}

/** Such as ` with its 3 messages`, its journal's and subqueues' included. */
export function contentsOf(manager: QueueManager, name: QueueName): string {
  const location = manager.resolver.locate(manager.resolver.single(name, "deleted"));
  if (location.kind !== "local" || location.suffix) return "";
  const { definition } = location.queue;
  const ids = [...familyOf(definition), journalOf(definition.id)];
  return ` with its ${counted(
    ids.reduce((sum, id) => sum + manager.store.usage(id).count, 0),
    "message",
  )}`;
}

export async function deleteQueue(text: string, options: Common & { ifExists?: boolean }): Promise<void> {
  const manager = currentManager();
  try {
    const name = ownName(manager, text);
    const isList = /^DL=/i.test(name.text);
    await confirm(options, `delete ${quote(text)}${isList ? "" : contentsOf(manager, name)}`);
    if (isList) deleteList(manager, name.text);
    else manager.queues.delete(name, manager.caller);
  } catch (error) {
    if (!options.ifExists || !hasCode(error, "MQ_ERROR_QUEUE_NOT_FOUND")) throw error;
    return say(options, { Name: text, Deleted: false }, `${text} is not there.`);
  }
  await say(options, { Name: text, Deleted: true }, `Deleted ${text}.`);
}

export async function purge(name: string, options: Common): Promise<void> {
  const manager = currentManager();
  const queue = new OpenQueue(manager, name, "receive");
  const held = queue.local ? counted(manager.store.usage(queue.local.id).count, "message") : "all messages";
  await confirm(options, `discard ${held} in ${quote(name)}`);
  queue.reader.purge();
  queue.close();
  await say(options, { Name: name, Purged: true }, `Purged ${name}.`);
}
