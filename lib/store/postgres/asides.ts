import type pg from "pg";
import type { Address } from "./address.js";
import { connect, failure, socketOf, unreachable } from "./connection.js";
import type { Read } from "./reads.js";

/** Long work, on connections of its own so that it does not hold up the owner's. */
export class Asides {
  readonly #snapshots = new Map<number, pg.Client>();

  constructor(private readonly address: Address) {}

  async beginSnapshot(id: number): Promise<void> {
    this.#snapshots.set(id, await this.#connect());
    await this.read(id, (client) => client.query("begin isolation level repeatable read read only; select from state"));
  }

  async read<T>(snapshot: number, query: Read<T>): Promise<T> {
    try {
      const client = this.#snapshots.get(snapshot);
      if (!client) throw new Error("the snapshot has ended");
      socketOf(client).setTimeout(this.address.silenceMs);
      return await query(client).finally(() => socketOf(client).setTimeout(0));
    } catch (error) {
      throw failure(this.address, error);
    }
  }

  async endSnapshot(id: number): Promise<void> {
    await this.#snapshots.get(id)?.end();
    this.#snapshots.delete(id);
  }

  async vacuum(): Promise<void> {
    const client = await this.#connect();
    try {
      await client.query("vacuum (skip_locked) entries, keyed_rows, queues, owners, state");
    } catch (error) {
      throw failure(this.address, error);
    } finally {
      await client.end();
    }
  }

  async #connect(): Promise<pg.Client> {
    try {
      const client = await connect(this.address);
      socketOf(client).setTimeout(0).setKeepAlive(true, this.address.silenceMs);
      return client;
    } catch (error) {
      throw unreachable(this.address, error);
    }
  }
}
