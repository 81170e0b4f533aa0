// Making and editing distribution lists, which MSMQ leaves to Active Directory's tools.

import type { DistributionList } from "../directory/entries.js";
import { MQ_MAX_Q_NAME_LEN } from "../model/constants.js";
import { MSMQError, quote } from "../model/errors.js";
import { parseFormatName } from "../model/format-name.js";
import { newGuid } from "../model/guid.js";
import { nameFault } from "../model/path-name.js";
import type { QueueManager } from "./manager.js";
import { queueName } from "./resolver.js";
import { assertSendable } from "./routes.js";

/** Takes the list's name, its DL= format name or its ADsPath. */
export function findList({ directory, resolver }: QueueManager, name: string): DistributionList {
  let list: DistributionList | null;
  if (/^(DL=|LDAP:)/i.test(name)) {
    const element = /^DL=/i.test(name) ? parseFormatName(name) : resolver.resolveAdsPath(name);
    list = element.kind === "list" ? directory.lists.get(element.guid) : null;
  } else list = directory.lists.named(name);
  if (!list) throw new MSMQError("MQ_ERROR_QUEUE_NOT_FOUND", `The directory has no distribution list ${quote(name)}.`);
  return list;
}

/** Members as they are stored: format names that mean the same on every computer. */
export function listMembers({ resolver }: QueueManager, names: readonly string[]): string[] {
  const elements = names.flatMap((name) => resolver.elements(queueName(name)));
  for (const element of elements) assertSendable(element);
  return elements.map((element) => resolver.absolute(element));
}

function distinct(members: readonly string[]): string[] {
  return [...new Map(members.map((member) => [member.toLowerCase(), member])).values()];
}

export function checkListName(name: string): void {
  const fault =
    nameFault("name", name, MQ_MAX_Q_NAME_LEN) ?? (/^(DL=|LDAP:)/i.test(name) ? "it reads as a reference" : null);
  if (fault)
    throw new MSMQError(
      "MQ_ERROR_ILLEGAL_PROPERTY_VALUE",
      `No distribution list can be called ${quote(name)}: ${fault}.`,
    );
}

export function createList(manager: QueueManager, name: string, members: readonly string[]): DistributionList {
  checkListName(name);
  const list = { guid: newGuid(), name, members: distinct(listMembers(manager, members)) };
  if (manager.directory.lists.add(list)) return list;
  throw new MSMQError("MQ_ERROR_QUEUE_EXISTS", `The distribution list ${quote(name)} exists already.`);
}

export interface ListChanges {
  /** Replaces all members; `add` and `remove` then apply to these. */
  readonly members?: readonly string[];
  readonly add?: readonly string[];
  readonly remove?: readonly string[];
}

export function changeList(manager: QueueManager, name: string, changes: ListChanges): DistributionList {
  const { guid } = findList(manager, name);
  const members = changes.members && listMembers(manager, changes.members);
  const added = listMembers(manager, changes.add ?? []);
  const removed = new Set(listMembers(manager, changes.remove ?? []).map((member) => member.toLowerCase()));
  manager.directory.lists.change(guid, (old) =>
    distinct([...(members ?? old), ...added]).filter((member) => !removed.has(member.toLowerCase())),
  );
  return findList(manager, `DL=${guid}`);
}

export function deleteList(manager: QueueManager, name: string): void {
  manager.directory.lists.change(findList(manager, name).guid, () => null);
}
