// Members are path names or format names, other lists' among them. A list is named by its name, FormatName or ADsPath.
import { listAdsPath } from "../directory/ads-path.js";
import type { DistributionList } from "../directory/entries.js";
import { changeList, createList, deleteList, findList, type ListChanges } from "../manager/lists.js";
import { MSMQError } from "../model/errors.js";
import { printFormatName } from "../model/format-name.js";
import { describeValue, toText } from "./arguments.js";
import { currentManager } from "./home.js";

export interface DistributionListInfo {
  readonly Name: string;
  /** `DL=guid`, to send to. */
  readonly FormatName: string;
  readonly ADsPath: string;
  /** Format names. */
  readonly Members: string[];
}

function infoOf({ guid, name, members }: DistributionList): DistributionListInfo {
  const FormatName = printFormatName({ kind: "list", guid, domain: "" });
  return { Name: name, FormatName, ADsPath: listAdsPath(name), Members: [...members] };
}

function toNames(value: unknown, what: string): string[] {
  if (Array.isArray(value)) return value.map((each) => toText(each, `Each of ${what}`));
  throw new MSMQError("E_INVALIDARG", `${what} must be an array of queue names, not ${describeValue(value)}.`);
}

/** Adds a distribution list to the directory. */
export function createDistributionList(name: string, members: readonly string[] = []): DistributionListInfo {
  return infoOf(createList(currentManager(), toText(name, "name"), toNames(members, "members")));
}

/** One distribution list. */
export function getDistributionList(name: string): DistributionListInfo {
  return infoOf(findList(currentManager(), toText(name, "name")));
}

/** Every distribution list, by name. */
export function getDistributionLists(): DistributionListInfo[] {
  const lists = currentManager().directory.lists.all();
  return lists.map(infoOf).sort((a, b) => a.Name.localeCompare(b.Name));
}

/** Changes a list's members in one step. A destination that is open keeps the members that it was opened with. */
export function updateDistributionList(
  name: string,
  { members, add = [], remove = [] }: ListChanges,
): DistributionListInfo {
  const changes = {
    members: members && toNames(members, "members"),
    add: toNames(add, "add"),
    remove: toNames(remove, "remove"),
  };
  return infoOf(changeList(currentManager(), toText(name, "name"), changes));
}

/** Removes a list, but not its queues. */
export function deleteDistributionList(name: string): void {
  deleteList(currentManager(), toText(name, "name"));
}
