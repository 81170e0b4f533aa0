// Works out every change first, so that a mistake anywhere in the file changes nothing.
import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { currentManager } from "../../com/home.js";
import { toolName } from "../../com/tools/names.js";
import { nameKey } from "../../manager/definitions.js";
import { changeList, checkListName, createList, deleteList, listMembers } from "../../manager/lists.js";
import type { QueueManager } from "../../manager/manager.js";
import type { QueueDescription } from "../../manager/queues.js";
import type { QueueName } from "../../manager/resolver.js";
import { hasCode, printable, quote } from "../../model/errors.js";
import { NULL_GUID } from "../../model/guid.js";
import { checkQueueProperties, DEFAULT_QUEUE_PROPERTIES } from "../../model/queue-properties.js";
import { defaultSecurity, MQSEC_QUEUE_GENERIC_ALL, type SecurityDescriptor } from "../../security/permissions.js";
import { toSddl } from "../../security/sddl.js";
import type { Common } from "../commands/define.js";
import { type Declaration, type DeclaredList, type DeclaredQueue, parseDeclaration } from "../declaration.js";
import { withContext } from "../exit.js";
import { inputName, readText } from "../input.js";
import { jsonLines, write } from "../output.js";
import { QUEUE_SETTINGS, SETTING_KEYS } from "../queue-settings.js";
import { confirm } from "../terminal.js";
import { assertSameMode, contentsOf, pathToCreate } from "./queues.js";

const LARGEST_FILE = 16 * 1024 * 1024;

interface Change {
  readonly Action: "create" | "update" | "delete";
  readonly Name: string;
  /** The new values. */
  readonly Changes?: Readonly<Record<string, unknown>>;
  /** What a deletion loses. */
  readonly contents?: string;
  readonly make: () => void;
}

function unlessMissing<T>(find: () => T): T | null {
  try {
    return find();
  } catch (error) {
    if (hasCode(error, "MQ_ERROR_QUEUE_NOT_FOUND")) return null;
    throw error;
  }
}

function securityFor({ security, sparesOwner }: DeclaredQueue, old: SecurityDescriptor): SecurityDescriptor {
  const { owner = old.owner, entries } = security;
  if (!entries) return { owner, entries: old.entries };
  const isOwnerLeftOut = sparesOwner && !entries.some(({ sid }) => sid === owner);
  return {
    owner,
    entries: isOwnerLeftOut ? [{ type: "allow", sid: owner, rights: MQSEC_QUEUE_GENERIC_ALL }, ...entries] : entries,
  };
}

function planQueue(manager: QueueManager, queue: DeclaredQueue): Change | null {
  const { queues, caller, resolver } = manager;
  const Name = queue.name;
  const name: QueueName = { form: "path", text: pathToCreate(manager, Name) };
  const path = resolver.path(name.text);
  const old = unlessMissing((): QueueDescription | null => queues.describe(name, caller))?.record;
  if (queue.isAbsent) {
    return old
      ? { Action: "delete", Name, contents: contentsOf(manager, name), make: () => queues.delete(name, caller) }
      : null;
  }
  const transactional = queue.transactional ?? old?.transactional ?? false;
  if (old) assertSameMode(Name, old.transactional, transactional);
  const oldProperties = old?.properties ?? DEFAULT_QUEUE_PROPERTIES;
  const oldSecurity = old?.security ?? defaultSecurity({ sid: queue.security.owner ?? caller.sid, groups: [] }, false);
  const properties = checkQueueProperties(Name, { ...oldProperties, ...queue.properties }, { ...path, transactional });
  const security = securityFor(queue, oldSecurity);
  const changed = SETTING_KEYS.filter((key) => properties[key] !== oldProperties[key]);
  const isSecurityChanged = toSddl(security) !== toSddl(oldSecurity);
  const Changes = {
    ...(!old && transactional && { IsTransactional: true }),
    ...Object.fromEntries(changed.map((key) => [QUEUE_SETTINGS[key].name, properties[key]])),
    ...(isSecurityChanged && { Permissions: toSddl(security) }),
  };
  if (!old) {
    // In one step, so that the queue is never there with wider permissions than were declared.
    const createdAt = Math.floor(Date.now() / 1000);
    const guid = path.isPrivate ? NULL_GUID : randomUUID();
    const record = {
      name: path.name.toLowerCase(),
      guid,
      transactional,
      properties,
      security,
      createdAt,
      modifiedAt: createdAt,
    };
    return { Action: "create", Name, Changes, make: () => queues.add(path.computer, record) };
  }
  const make = (): void => {
    if (changed.length > 0) queues.update(name, queue.properties, caller);
    if (isSecurityChanged) queues.setSecurity(name, security, caller);
  };
  return changed.length > 0 || isSecurityChanged ? { Action: "update", Name, Changes, make } : null;
}

/** One spelling for each queue and list that a file can declare; null for other names. */
function identityOf(manager: QueueManager, text: string): string | null {
  if (/^list\//i.test(text)) return text.toLowerCase();
  const name = toolName(manager, text);
  if (name.form !== "path") return null;
  const { computer, isPrivate, name: queue } = manager.resolver.path(name.text);
  return `${manager.computer.isCalled(computer) ? "." : computer.toLowerCase()}\\${nameKey(isPrivate, queue)}`;
}

/** `declared` tells, for each identity in the file, whether it is to be there. */
function planList(
  manager: QueueManager,
  list: DeclaredList,
  declared: ReadonlyMap<string | null, boolean>,
): Change | null {
  const Name = `list/${list.name}`;
  const old = manager.directory.lists.named(list.name);
  if (list.isAbsent) return old && { Action: "delete", Name, make: () => deleteList(manager, list.name) };
  checkListName(list.name);
  const resolve = (member: string): string[] => listMembers(manager, [toolName(manager, member).text]);
  const members = list.members.flatMap((member) => {
    const willBeThere = declared.get(identityOf(manager, member));
    if (willBeThere === false)
      throw new Error(`The list ${quote(list.name)} has the member ${quote(member)}, which is to be absent.`);
    return willBeThere ? (unlessMissing(() => resolve(member)) ?? member) : resolve(member);
  });
  const spelled = (names: readonly string[]): string[] => [...new Set(names.map((name) => name.toLowerCase()))];
  if (old && isDeepStrictEqual(spelled(old.members), spelled(members))) return null;
  const make = (): void => {
    // Lists may name each other in any order, so those that are still to come are made here.
    const named = list.members
      .filter((member) => /^list\//i.test(member))
      .map((member) => member.slice("list/".length));
    for (const name of [list.name, ...named]) if (!manager.directory.lists.named(name)) createList(manager, name, []);
    changeList(manager, list.name, { members: list.members.flatMap(resolve) });
  };
  return { Action: old ? "update" : "create", Name, Changes: { Members: list.members }, make };
}

function plan(manager: QueueManager, { queues, lists }: Declaration): Change[] {
  const declared = new Map<string | null, boolean>();
  const names = [
    ...queues.map((queue) => ({ ...queue, name: pathToCreate(manager, queue.name) })),
    ...lists.map((list) => ({ ...list, name: `list/${list.name}` })),
  ];
  for (const { name, isAbsent } of names) {
    const identity = identityOf(manager, name);
    if (declared.has(identity)) throw new Error(`${quote(name)} is declared twice.`);
    if (identity !== null) declared.set(identity, !isAbsent);
  }
  return [
    ...queues.map((queue) => planQueue(manager, queue)),
    ...lists.map((list) => planList(manager, list, declared)),
  ].filter((change) => change !== null);
}

function describe({ Action, Name, Changes = {}, contents = "" }: Change): string {
  const values = Object.entries(Changes).map(([key, value]) => ` ${key}=${JSON.stringify(value)}`);
  return printable(`${Action} ${Name}${contents}${values.join("")}`);
}

export async function apply(file: string, options: Common & { dryRun?: boolean; encoding?: string }): Promise<void> {
  const text = await readText(file, LARGEST_FILE, options.encoding);
  const manager = currentManager();
  let changes: Change[];
  try {
    changes = plan(manager, parseDeclaration(text));
  } catch (error) {
    throw withContext(error, (cause) => `${inputName(file)} was not applied. ${cause}`);
  }
  const deletions = changes.filter(({ Action }) => Action === "delete");
  if (deletions.length > 0 && !options.dryRun) await confirm(options, deletions.map(describe).join(", and "));
  for (const change of changes) {
    if (!options.dryRun) change.make();
    const { Action, Name, Changes } = change;
    await write(options.json ? jsonLines([{ Action, Name, Changes }]) : `${describe(change)}\n`);
  }
  if (options.json) return;
  if (changes.length === 0) await write("Nothing to change.\n");
  else if (options.dryRun) await write("This was a dry run: nothing was changed.\n");
}
