import { UnknownOutcome } from "../../model/errors.js";
import {
  BEFORE_FIRST,
  type Entry,
  type Key,
  LIST_BYTES,
  type QueueId,
  type RowGuard,
  type Seek,
  type TakeMode,
} from "../store.js";
import { sqlArray } from "./batches.js";
import { lacksBytes, parseListing } from "./packed-entries.js";
import { type Front, ReadAhead } from "./read-ahead.js";
import { completed, LARGEST_LISTED_BYTES } from "./reads.js";
import { Lapsed, type Request, type Session } from "./session.js";

export interface Take {
  readonly queue: QueueId;
  readonly seek: Seek;
  readonly key: Key;
  readonly mode: TakeMode;
  readonly guard: RowGuard | null;
  readonly tenure: number;
}

/** What came of one try at taking several entries. */
export interface Taken<Entries = readonly Entry[]> {
  readonly entries: Entries;
  /** The answer for those who got none. */
  readonly rest: "ask again" | "conflict" | null;
  /** Whether the server went away during their removal. */
  readonly isUnconfirmed?: boolean;
}

/** Whether the two can be done as one take of two entries. */
export function isSameTake(a: Take, b: Take): boolean {
  const sameGuard =
    a.guard?.version === b.guard?.version && a.guard?.key === b.guard?.key && a.guard?.table === b.guard?.table;
  const samePlace = a.seek === "after" && b.seek === "after" && a.queue === b.queue && a.key === b.key;
  return samePlace && a.mode === b.mode && a.tenure === b.tenure && sameGuard;
}

function removalOf(queue: QueueId, entries: readonly Entry[]): Request {
  const args = { queue, remove: sqlArray(entries.map(({ key }) => key)) };
  return { action: "finish take", args, synced: entries.some(({ durable }) => durable), isFinal: true };
}

/** Takes entries, and removes none before its bytes are here, so that no lost reply loses one. */
export class Takes {
  readonly readAhead = new ReadAhead();
  /** The removal of entries that were handed out while the server was away. */
  #owed: Request | null = null;

  constructor(private readonly session: Session) {}

  /** Gives the result to `deliver`, and then reads ahead while the callers are busy with it. */
  async take(take: Take, count: number, deliver: (taken: Taken) => void): Promise<void> {
    const front = take.seek === "after" && take.key === BEFORE_FIRST ? this.readAhead.frontOf(take.queue) : null;
    try {
      const known = front && (await this.#takeKnown(take, count, front));
      const taken = known ?? (await this.#takeUnknown(take, count));
      front?.took(taken.entries, known !== null);
      deliver(taken);
      if (!taken.isUnconfirmed) await front?.refill(this.session, count);
    } catch (error) {
      front?.wasInVain();
      if (!(error instanceof Lapsed)) throw error;
      deliver({ entries: [], rest: "conflict" });
    }
  }

  /** Callers that were told of an outage have dropped their claims, which would otherwise last as long as we do. */
  async makeAmends(): Promise<void> {
    if (this.#owed) await this.session.write(this.#owed);
    this.#owed = null;
    await this.session.write({ action: "forfeit" });
    this.session.gaveUp = false;
  }

  /** Null unless the entries that were read ahead are still the first. */
  async #takeKnown({ queue, mode, guard, tenure }: Take, count: number, front: Front): Promise<Taken | null> {
    const entries = front.next(count, mode === "remove" ? Date.now() : Number.POSITIVE_INFINITY);
    if (entries.length === 0) return null;
    const isFinal = entries[0]?.state === "removed";
    const args = {
      queue,
      guard,
      [isFinal ? "remove" : "claim"]: sqlArray(entries.map(({ key }) => key)),
      aborts: entries.reduce((sum, { aborts }) => sum + aborts, 0),
      peekable: mode === "claimPeekable",
    };
    const synced = isFinal && entries.some(({ durable }) => durable);
    try {
      const { answer } = await this.session.write({ action: "take known", args, synced, isFinal, tenure });
      if (!answer.refused) return { entries, rest: "ask again" };
    } catch (error) {
      return this.#unconfirmed(error, entries, removalOf(queue, entries));
    }
    front.wasInVain();
    return null;
  }

  async #takeUnknown({ queue, seek, key, mode, guard, tenure }: Take, count: number): Promise<Taken> {
    const { session } = this;
    const removesAfter = mode === "remove" ? Date.now() : undefined;
    const sizes = { count, maxBytes: LIST_BYTES, largest: LARGEST_LISTED_BYTES };
    const args = { queue, seek, key, guard, peekable: mode === "claimPeekable", removesAfter, ...sizes };
    const { answer, listing } = await session.write({ action: "take", args, tenure });
    if (listing === null) return { entries: [], rest: answer.refused ? "conflict" : null };
    try {
      const listed = parseListing(listing);
      return await this.#removeListed(
        queue,
        listed.some(lacksBytes) ? await session.read(completed(queue, listed)) : listed,
      );
    } catch (error) {
      // If this fails too, the next call makes amends.
      await session.write({ action: "undo take" }).catch(() => {
        session.gaveUp = true;
      });
      throw error;
    }
  }

  /** Removes the entries that were listed for removal, now that their bytes are here. Another may have been quicker. */
  async #removeListed(queue: QueueId, entries: readonly Entry[]): Promise<Taken> {
    const leaving = entries.filter(({ state }) => state === "removed");
    if (leaving.length === 0) return { entries, rest: "ask again" };
    const removal = removalOf(queue, leaving);
    try {
      const { onlyRemoved } = (await this.session.write<{ onlyRemoved: number[] | null }>(removal)).answer;
      const isOurs = ({ state, key }: Entry) => state !== "removed" || (onlyRemoved?.includes(key) ?? true);
      return { entries: entries.filter(isOurs), rest: "ask again" };
    } catch (error) {
      return this.#unconfirmed(error, entries, removal);
    }
  }

  /** They may be gone, so failing could lose them. Handing them out can at worst double them. */
  #unconfirmed(error: unknown, entries: readonly Entry[], removal: Request): Taken {
    if (!(error instanceof UnknownOutcome)) throw error;
    this.#owed = removal;
    return { entries, rest: "ask again", isUnconfirmed: true };
  }
}
