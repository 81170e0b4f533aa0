import type { Guid } from "../model/guid.js";
import { editRows, type RowStore } from "../store/rows.js";
import { type DistributionList, LIST_NAMES, LISTS } from "./entries.js";

/** The directory's distribution lists. Their names ignore case. */
export class DistributionLists {
  constructor(private readonly rows: RowStore) {}

  get(guid: Guid): DistributionList | null {
    return LISTS.get(this.rows, guid);
  }

  named(name: string): DistributionList | null {
    const guid = LIST_NAMES.get(this.rows, name.toLowerCase());
    return guid === null ? null : this.get(guid);
  }

  all(): DistributionList[] {
    return LISTS.values(this.rows);
  }

  /** False if the name is taken. */
  add(list: DistributionList): boolean {
    return editRows(this.rows, (rows) => {
      if (rows.read(LIST_NAMES, list.name.toLowerCase()) !== null) return false;
      rows.write(LIST_NAMES.set(list.name.toLowerCase(), list.guid), LISTS.set(list.guid, list));
      return true;
    });
  }

  /** Replaces the members with what `change` makes of them; null deletes the list. False if there is no such list. */
  change(guid: Guid, change: (members: readonly string[]) => readonly string[] | null): boolean {
    return editRows(this.rows, (rows) => {
      const list = rows.read(LISTS, guid);
      if (!list) return false;
      const members = change(list.members);
      if (members) rows.write(LISTS.set(guid, { ...list, members }));
      else rows.write(LISTS.delete(guid), LIST_NAMES.delete(list.name.toLowerCase()));
      return true;
    });
  }
}
