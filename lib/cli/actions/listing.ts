// list and show.
import { getDistributionList } from "../../com/distribution-lists.js";
import { currentManager } from "../../com/home.js";
import { oldestAge } from "../../com/tools/age.js";
import { isOutgoingName, shortName, toolName } from "../../com/tools/names.js";
import { type Depth, overview, type QueueSummary } from "../../com/tools/overview.js";
import { familiarNames, placeOf } from "../../com/tools/places.js";
import { queueData, statusData } from "../../com/tools/queue-data.js";
import { XACT_STATUS } from "../../model/constants.js";
import { hasCode } from "../../model/errors.js";
import { parsePathName } from "../../model/path-name.js";
import type { Common } from "../commands/define.js";
import { printProperties } from "../output.js";
import { type Columns, printRows } from "../table.js";

const UNITS = [
  ["d", 86_400],
  ["h", 3600],
  ["m", 60],
] as const;

function age({ MessageCount, OldestAge }: Row): string {
  if (MessageCount === 0 || OldestAge === undefined) return "-";
  const [unit, seconds] = UNITS.find(([, size]) => OldestAge >= 2 * size) ?? ["s", 1];
  return `${Math.floor(OldestAge / seconds)}${unit}`;
}

type Row = Omit<Depth, "OldestAge"> & Partial<QueueSummary>;

const COLUMNS: Columns<Row> = {
  NAME: (row) => row.Name,
  ">MESSAGES": (row) => row.MessageCount,
  ">BYTES": (row) => row.BytesInQueue,
  ">OLDEST": age,
  ">JOURNAL": (row) => row.JournalMessageCount ?? "-",
  STATE: (row) => row.StateName ?? (row.IsTransactional ? "transactional" : ""),
  LABEL: (row) => row.Label ?? "",
};

/** Whether the name has the pattern's parts in order. `*` is any text; with none, the pattern may be anywhere. */
function matches(name: string, pattern: string): boolean {
  if (!pattern.includes("*")) return name.includes(pattern);
  const [first = "", ...parts] = pattern.split("*");
  const last = parts.pop() ?? "";
  let at = first.length;
  for (const part of parts) {
    const found = name.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return name.startsWith(first) && name.slice(at).endsWith(last);
}

function print(queues: Row[], options: Common): Promise<void> {
  const rows: Row[] = options.json ? queues : queues.flatMap((queue) => [queue, ...(queue.Subqueues ?? [])]);
  return printRows(options, rows, COLUMNS);
}

/** Another computer tells of its private queues one by one, and not of their ages. */
function remoteQueues(computer: string, pattern: string): Row[] {
  const administration = currentManager().administration(computer);
  return administration.privateQueues().flatMap((PathName) => {
    const name = shortName(true, parsePathName(PathName).name);
    if (!matches(name, pattern)) return [];
    try {
      const status = administration.queueStatus({ form: "path", text: PathName });
      if (!status) return [];
      const IsTransactional = status.transactional === XACT_STATUS.MQ_XACT_STATUS_XACT;
      return { Name: `//${computer}/${name}`, Kind: "private", PathName, IsTransactional, ...statusData(status) };
    } catch (error) {
      if (hasCode(error, "MQ_ERROR_ACCESS_DENIED")) return [];
      throw error;
    }
  });
}

export async function list(pattern: string | undefined, options: Common): Promise<void> {
  const [, computer, rest = ""] = /^\/\/([^/]+)\/?(.*)$/s.exec(pattern ?? "") ?? [];
  if (computer) return print(remoteQueues(computer, rest.toLowerCase()), options);
  const manager = currentManager();
  // A queue's other spellings find it too.
  const wanted = pattern ? familiarNames(manager)(pattern).toLowerCase() : "";
  await print(await overview(manager, (name) => matches(name.toLowerCase(), wanted)), options);
}

export async function listOutgoing(options: Common): Promise<void> {
  await print(await overview(currentManager(), isOutgoingName), options);
}

export async function show(name: string, options: Common): Promise<void> {
  const manager = currentManager();
  const { text } = toolName(manager, name);
  if (/^DL=/i.test(text)) return printProperties(options, getDistributionList(text));
  const data = queueData(manager, name);
  const ids = data.MessageCount > 0 ? placeOf(manager, name)?.ids : [];
  const ages = ids && (await Promise.all(ids.map((id) => oldestAge(manager.store, id))));
  await printProperties(options, ages ? { ...data, OldestAge: Math.max(0, ...ages) } : data);
}
