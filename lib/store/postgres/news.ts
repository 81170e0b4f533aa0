const CLOCK = 0;
const NEXT_EXPIRY = 1;
const ORPHANS = 2;
const TABLE_CHANGES = 3;
const TENURE = 4;

/**
 * What the server last told of the whole store, in memory that both threads share, so that asking costs nothing.
 * It comes with every reply and heartbeat, and by notification when something is due sooner or is orphaned.
 */
export class News {
  readonly #cells: Float64Array;
  #asOf = 0;

  constructor(readonly memory = new SharedArrayBuffer(40)) {
    this.#cells = new Float64Array(memory);
  }

  /** Every change up to this one had been committed when we heard of it. */
  get clock(): number {
    return this.#cells[CLOCK] ?? 0;
  }

  get nextExpiry(): number {
    return this.#cells[NEXT_EXPIRY] ?? 0;
  }

  get orphans(): boolean {
    return this.#cells[ORPHANS] === 1;
  }

  /** Rises when a table that we asked the server to watch may have a new row. */
  get tableChanges(): number {
    return this.#cells[TABLE_CHANGES] ?? 0;
  }

  get tenure(): number {
    return this.#cells[TENURE] ?? 0;
  }

  noteTableChange(): void {
    this.#cells[TABLE_CHANGES] = this.tableChanges + 1;
  }

  advanceTo(clock: number): void {
    this.#cells[CLOCK] = Math.max(this.clock, clock);
  }

  /** Takes the words of the `news_of` function. A notification can overtake a reply, so older news is ignored. */
  update([clock, nextExpiry, orphans]: string[]): void {
    if (Number(clock) < this.#asOf) return;
    this.#asOf = Number(clock);
    this.#cells[NEXT_EXPIRY] = Number(nextExpiry);
    this.#cells[ORPHANS] = Number(orphans === "t");
    this.advanceTo(this.#asOf);
  }

  /** For a new connection: the database may have been restored to an earlier time. */
  restart(words: string[], tenure: number): void {
    this.#cells[TENURE] = tenure;
    this.#asOf = 0;
    this.#cells[CLOCK] = 0;
    this.update(words);
    this.noteTableChange();
  }
}
