import type { Bridge } from "../../platform/bridge.js";
import { type Batch, type Entry, LIST_BYTES } from "../store.js";
import { warnOfRedelivery } from "../unconfirmed.js";
import type { Backend } from "./backend.js";
import { MOST_MERGED_OPERATIONS } from "./batches.js";
import { BatchPacker, type PackedOutcome } from "./packed-batch.js";
import { type PackedEntries, unpackEntries } from "./packed-entries.js";
import { isSameTake, type Take, type Taken } from "./takes.js";

export type Found = Entry | null | "conflict";

interface Taker {
  resolve(found: Found): void;
  reject(error: unknown): void;
}

type Group =
  | { readonly take: Take; readonly takers: Taker[] }
  | {
      readonly packer: BatchPacker;
      readonly outcome: Promise<PackedOutcome>;
      begin(call: Promise<PackedOutcome>): void;
    };

/** Batches that only put, under the same guards and no limit, all succeed or all fail. */
function sharesFate(first: Batch, other: Batch): boolean {
  const onlyPuts = ({ operations, limits }: Batch) =>
    limits.length === 0 && operations.every(({ kind }) => kind === "put");
  const sameGuards =
    first.guards.length === other.guards.length && first.guards.every((guard, index) => guard === other.guards[index]);
  return sameGuards && first.durable === other.durable && onlyPuts(first) && onlyPuts(other);
}

function isSmall({ operations }: Batch): boolean {
  return operations.length <= 16;
}

export function unpackTaken({ entries, isUnconfirmed }: Taken<PackedEntries>): Entry[] {
  if (isUnconfirmed) warnOfRedelivery("PostgreSQL went away before it confirmed the removal.");
  return unpackEntries(entries);
}

/** Makes one call of the like asynchronous calls in one tick, since each call that crosses the bridge has its cost. */
export class Gatherer {
  #group: Group | null = null;
  /** By take: those who wait for an answer, oldest first. */
  readonly #lines = new Map<string, Taker[]>();

  constructor(private readonly bridge: Bridge<Backend>) {}

  commit(batch: Batch): Promise<PackedOutcome> {
    const group = this.#group;
    if (group && "packer" in group) {
      const { packer } = group;
      const hasRoom = packer.count < MOST_MERGED_OPERATIONS && packer.size < LIST_BYTES;
      if (hasRoom && isSmall(packer.first) && isSmall(batch) && sharesFate(packer.first, batch)) {
        packer.add(batch);
        return group.outcome;
      }
    }
    let begin = (_: Promise<PackedOutcome>): void => {};
    const outcome = new Promise<PackedOutcome>((resolve) => {
      begin = resolve;
    });
    this.#start({ packer: new BatchPacker(batch), outcome, begin });
    return outcome;
  }

  take(take: Take): Promise<Found> {
    return new Promise((resolve, reject) => {
      const group = this.#group;
      if (group && "take" in group && isSameTake(group.take, take)) group.takers.push({ resolve, reject });
      else this.#start({ take, takers: [{ resolve, reject }] });
    });
  }

  /** Must come before any other call, to keep their order. */
  flush(): void {
    const group = this.#group;
    this.#group = null;
    if (!group) return;
    if ("take" in group) void this.#serve(group.take, group.takers);
    else group.begin(this.bridge.callAsync("commit", group.packer.finish()));
  }

  #start(group: Group): void {
    if (this.#group) this.flush();
    else process.nextTick(() => this.flush());
    this.#group = group;
  }

  /** Answers go to the oldest in line, or the takers of a later call would overtake those who must ask again. */
  async #serve(take: Take, takers: readonly Taker[]): Promise<void> {
    const name = JSON.stringify(take);
    const line = this.#lines.get(name) ?? [];
    this.#lines.set(name, line);
    for (const taker of takers) line.push(taker);
    let owed = takers.length;
    try {
      while (owed > 0) {
        const taken = await this.bridge.callAsync("take", take, owed);
        const answers: Found[] = unpackTaken(taken);
        while (taken.rest !== "ask again" && answers.length < owed) answers.push(taken.rest);
        owed -= answers.length;
        const served = line.splice(0, answers.length);
        for (const [index, answer] of answers.entries()) served[index]?.resolve(answer);
      }
    } catch (error) {
      for (const taker of line.splice(0, owed)) taker.reject(error);
    }
    if (line.length === 0) this.#lines.delete(name);
  }
}
