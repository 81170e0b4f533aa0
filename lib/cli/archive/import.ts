// Each frame goes into the store in one batch with the note that it has, so an import can stop anywhere and go on.
import { SELF } from "../../manager/computer.js";
import { IMPORT, type ImportMark } from "../../manager/import-mark.js";
import { roleOf } from "../../manager/queue-ids.js";
import { NO_BYTES } from "../../model/message.js";
import { hasSequel, isEncrypted } from "../../model/record.js";
import { BEFORE_FIRST, type Operation, type Put, type RowGuard, type Store } from "../../store/store.js";
import type { Progress } from "../terminal.js";
import { type ExportedEntry, entriesIn, type Frame, type Header, Kind, type Rows, type Summary } from "./format.js";
import { StreamNumbers } from "./streams.js";
import { CARRIED_TABLES, COUNTER_GAPS, IDENTITY_TABLES, PRESENCE_TABLES } from "./tables.js";

function putOf({ queue, band, bytes, expiresAt, durable, aborts }: ExportedEntry): Put {
  const role = roleOf(queue);
  const isFollowed = (role === "queue" || role === "subqueue") && hasSequel(bytes);
  const plain = !isFollowed && !isEncrypted(bytes);
  return { kind: "put", queue, band, head: NO_BYTES, body: bytes, expiresAt, durable, plain, aborts };
}

class Import {
  #guard: RowGuard;
  #mark: ImportMark;

  constructor(
    private readonly store: Store,
    private readonly header: Header,
  ) {
    const { value, guard } = IMPORT.guarded(store, SELF);
    this.#guard = guard;
    if (value?.id === header.id) {
      this.#mark = value;
      return;
    }
    // What another export's unfinished import has left was never in use.
    if (value?.isFinished !== false) this.#assertUnused();
    this.#mark = { id: "", frames: 0, isFinished: false };
    this.#commit([], this.#mark);
    this.#clear();
  }

  get mark(): ImportMark {
    return this.#mark;
  }

  #assertUnused(): void {
    const { store } = this;
    const has = (table: string): boolean => store.rows(table).length > 0;
    const hasPeers = store.rows("directory.computer").length > 1;
    if (
      store.usage().count > 0 ||
      hasPeers ||
      CARRIED_TABLES.some((table) => !IDENTITY_TABLES.includes(table) && has(table))
    ) {
      throw new Error(`The store in ${store.location} is not empty. Import into a new MQOA_HOME or a new schema.`);
    }
    if (PRESENCE_TABLES.some(has))
      throw new Error(`The store in ${store.location} is in use. Stop its programs first.`);
  }

  #clear(): void {
    const { store } = this;
    for (const queue of store.usageByQueue().keys()) {
      while (store.usage(queue).count > 0) {
        const entries = store.scan(queue, BEFORE_FIRST, 4096);
        this.#commit(
          entries.map(({ key }) => ({ kind: "remove", queue, key, claimed: false })),
          this.#mark,
        );
      }
    }
    const rows = CARRIED_TABLES.flatMap((table) =>
      store.rows(table).map(({ key }): Operation => ({ kind: "delete", table, key })),
    );
    this.#commit(rows, { id: this.header.id, frames: 0, isFinished: false });
  }

  #commit(operations: Operation[], mark: ImportMark): void {
    operations.push(IMPORT.set(SELF, mark));
    const outcome = this.store.commit({ operations, guards: [this.#guard], limits: [], durable: mark.isFinished });
    const { value, guard } = IMPORT.guarded(this.store, SELF);
    if (outcome !== "committed" || value?.id !== mark.id || value.frames !== mark.frames) {
      throw new Error("Another import is writing to the same store.");
    }
    this.#guard = guard;
    this.#mark = mark;
  }

  /** Does nothing for a frame that an earlier run has stored. */
  add(frameNumber: number, operations: () => Operation[]): void {
    if (frameNumber > this.#mark.frames) this.#commit(operations(), { ...this.#mark, frames: frameNumber });
  }

  finish(): void {
    if (this.#mark.isFinished) return;
    for (const [name, gap] of Object.entries(COUNTER_GAPS)) {
      const behind = (this.header.counters[name] ?? 0) + gap - this.store.reserve(name, 1);
      if (behind > 0) this.store.reserve(name, behind);
    }
    this.#commit([], { ...this.#mark, isFinished: true });
  }
}

/** Makes an unused store the queue manager that was exported. `isRepeat` says that it had been done already. */
export async function importStore(
  store: Store,
  frames: AsyncIterable<Frame>,
  progress: Progress,
): Promise<{ summary: Summary; isRepeat: boolean }> {
  const streams = new StreamNumbers(store);
  let job: { header: Header; target: Import } | undefined;
  let frameNumber = 0;
  let done = 0;
  for await (const { kind, payload } of frames) {
    if (!job) {
      const header: Header = JSON.parse(payload.toString());
      job = { header, target: new Import(store, header) };
    } else if (kind === Kind.Entries) {
      const entries = entriesIn(payload);
      streams.note(entries);
      job.target.add(++frameNumber, () => entries.map(putOf));
      done += entries.length;
      progress(done, job.header.entries);
    } else if (kind === Kind.Rows) {
      const { table, rows }: Rows = JSON.parse(payload.toString());
      if (!CARRIED_TABLES.includes(table)) throw new Error("It holds data that this mqoa does not know. Upgrade mqoa.");
      job.target.add(++frameNumber, () =>
        rows.map(([key, value]) => ({
          kind: "set",
          table,
          key,
          value: streams.rewrite(table, key, value),
          owned: false,
        })),
      );
    } else if (kind === Kind.End) {
      const isRepeat = job.target.mark.isFinished;
      job.target.finish();
      return { summary: JSON.parse(payload.toString()), isRepeat };
    } else break;
  }
  throw new Error("Its parts are not in the order of an export.");
}
