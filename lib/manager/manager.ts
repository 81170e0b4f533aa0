import { createRequire } from "node:module";
import { join } from "node:path";
import { Directory } from "../directory/directory.js";
import { MSMQError, quote } from "../model/errors.js";
import type { Guid } from "../model/guid.js";
import { isPostgresUrl, type Settings } from "../platform/settings.js";
import { ADMINISTRATORS, type Caller, localCaller, sidToBytes } from "../security/identity.js";
import type { Protector } from "../security/protector.js";
import { openLocalStore } from "../store/local/open.js";
import type { Store } from "../store/store.js";
import { type Administration, LocalAdministration } from "./administration.js";
import { Chores } from "./chores.js";
import { SELF, ThisComputer } from "./computer.js";
import { Domain } from "./domain.js";
import { Handles } from "./handles.js";
import { assertNoImport } from "./import-mark.js";
import { Queues } from "./queues.js";
import type { RemoteAccess, RemoteComputer } from "./remote-access.js";
import { Resolver } from "./resolver.js";
import { Routes } from "./routes.js";
import { SendOrder } from "./send-order.js";
import { DISCONNECTED } from "./transfer-status.js";

// A program that only sends loads no database, XML or certificate code.
const require = createRequire(import.meta.url);
type Srmp = typeof import("../wire/srmp/index.js");

function openPostgres(url: string, role: "store" | "directory"): Store {
  return (require("../store/postgres/open.js") as typeof import("../store/postgres/open.js")).openPostgresStore(
    url,
    role,
  );
}

export function openStore({ store, home }: Settings): Store {
  return isPostgresUrl(store) ? openPostgres(store, "store") : openLocalStore(join(home, "store"));
}

/** One process's view of one queue manager: its store, its directory and the parts that apply the rules. */
export class QueueManager {
  readonly store: Store;
  readonly computer: ThisComputer;
  readonly caller: Caller = localCaller();
  readonly callerId: Buffer = sidToBytes(this.caller.sid);
  readonly resolver = new Resolver(this);
  readonly routes = new Routes(this);
  readonly queues = new Queues(this);
  readonly domain = new Domain(this);
  readonly sendOrder = new SendOrder(this);
  readonly handles: Handles;
  readonly chores: Chores;
  readonly #remoteAccess: RemoteAccess | undefined;
  readonly #directoryStore: Store;
  readonly #directory: Directory;
  readonly #warned = new Set<string>();
  #protector: Protector | undefined;
  #srmp: Srmp | undefined;
  #isOpen = true;

  constructor(
    readonly settings: Settings,
    remoteAccess?: RemoteAccess,
  ) {
    const { directory } = settings;
    this.store = openStore(settings);
    try {
      assertNoImport(this.store, this.location);
      this.computer = new ThisComputer(this.store, settings.computerName);
      this.#directoryStore = isPostgresUrl(directory) ? openPostgres(directory, "directory") : this.store;
    } catch (error) {
      this.store.close();
      throw error;
    }
    this.#directory = new Directory(this.#directoryStore);
    this.#remoteAccess = remoteAccess;
    this.handles = new Handles(this.store);
    this.chores = new Chores(this);
  }

  /** Where this queue manager's data is, for messages to the user. */
  get location(): string {
    return isPostgresUrl(this.settings.store) ? this.store.location : `the home ${this.settings.home}`;
  }

  get isOpen(): boolean {
    return this.#isOpen;
  }

  assertOpen(): void {
    if (this.#isOpen) return;
    throw new MSMQError(
      "MQ_ERROR_STALE_HANDLE",
      `The queue manager of ${this.location} was shut down. Open the queue again.`,
    );
  }

  /** Begins a call on a handle, and gives the time. */
  enter(): number {
    this.assertOpen();
    const now = Date.now();
    this.chores.tick(now);
    return now;
  }

  get isDomain(): boolean {
    return this.settings.directory !== "none";
  }

  requireDomain(subject: string): void {
    if (this.isDomain) return;
    throw new MSMQError(
      "MQ_ERROR_UNSUPPORTED_OPERATION",
      `${subject} needs a directory, and MQOA_DIRECTORY is none (workgroup mode). Use private queues and DIRECT= names.`,
    );
  }

  get directory(): Directory {
    this.requireDomain("This call");
    if (this.#directoryStore !== this.store && DISCONNECTED.get(this.store, SELF)) {
      throw new MSMQError(
        "MQ_ERROR_NO_DS",
        "The computer is disconnected from the directory. Call MSMQApplication.Connect.",
      );
    }
    this.domain.join(this.#directory);
    return this.#directory;
  }

  get directoryServer(): string {
    if (this.#directoryStore !== this.store) return this.#directoryStore.location;
    return this.isDomain ? this.computer.name : "";
  }

  computerNamed(name: string): { readonly guid: Guid; readonly name: string } {
    const { directory } = this;
    const computer = this.computer.isCalled(name) ? this.computer : directory.computerNamed(name);
    if (computer) return computer;
    throw new MSMQError("MQ_ERROR_MACHINE_NOT_FOUND", `The directory has no computer named ${quote(name)}.`);
  }

  get protector(): Protector {
    this.#protector ??= new (
      require("../security/protector.js") as typeof import("../security/protector.js")
    ).Protector({
      keysFolder: this.settings.keysFolder,
      directory: this.#directoryStore,
      store: this.store,
    });
    return this.#protector;
  }

  /** Puts this computer's public key in the directory, where other computers look for it. */
  publishKey(): void {
    if (!this.isDomain) return;
    const { guid, name } = this.computer;
    const publicKey = this.protector.publicKey().toString("base64");
    if (this.directory.computer(guid)?.publicKey !== publicKey) this.directory.saveComputer({ guid, name, publicKey });
  }

  get srmp(): Srmp {
    this.#srmp ??= require("../wire/srmp/index.js") as Srmp;
    return this.#srmp;
  }

  /** Whoever has opened the store is its administrator. */
  isAdministrator(caller: Caller): boolean {
    return caller === this.caller || caller.groups.includes(ADMINISTRATORS);
  }

  /** A caller from the network gets no further than this computer. */
  remoteAccess(computer: string, caller: Caller): RemoteComputer {
    if (this.#remoteAccess && caller === this.caller) return this.#remoteAccess(this, computer);
    throw new MSMQError(
      "MQ_ERROR_REMOTE_MACHINE_NOT_AVAILABLE",
      `The computer ${quote(computer)} cannot be reached from here.`,
    );
  }

  administration(computer: string): Administration {
    return this.computer.isCalled(computer)
      ? new LocalAdministration(this, this.caller)
      : this.remoteAccess(computer, this.caller);
  }

  warnOnce(topic: string, message: string, code: string): void {
    if (this.#warned.has(topic)) return;
    this.#warned.add(topic);
    process.emitWarning(message, { type: "MSMQWarning", code });
  }

  close(): void {
    if (!this.#isOpen) return;
    this.#isOpen = false;
    this.chores.stop();
    this.handles.forgetAll();
    if (this.#directoryStore !== this.store) this.#directoryStore.close();
    this.store.close();
  }
}
