// From path names and format names to where a queue is.
import { parseAdsPath } from "../directory/ads-path.js";
import type { PublicQueue } from "../directory/entries.js";
import { MSMQError, quote } from "../model/errors.js";
import {
  type FormatName,
  parseFormatNames,
  printFormatName,
  type Suffix,
  type SystemQueue,
} from "../model/format-name.js";
import { illegalPathName, type PathName, parsePathName, printPathName } from "../model/path-name.js";
import type { QueueId } from "../store/store.js";
import { isPrivate, KnownQueue, nameKey, QUEUE_GUIDS, QUEUE_NAMES, type QueueDefinition } from "./definitions.js";
import type { QueueManager } from "./manager.js";

/** A queue as a user names it. */
export interface QueueName {
  readonly form: "path" | "format";
  readonly text: string;
}

/** For places that take either form in one string. No path has `=` in its computer name. */
export function queueName(text: string): QueueName {
  return { form: /^[a-z]+=/i.test(text) ? "format" : "path", text };
}

/** Any element that names a single queue. */
export type SingleName = Exclude<FormatName, { kind: "list" | "multicast" | "connector" }>;

export type Location =
  | { readonly kind: "local"; readonly queue: KnownQueue; readonly suffix: Suffix }
  | { readonly kind: "system"; readonly queue: SystemQueue }
  /** `computer` is a name, an address or a computer's GUID. */
  | { readonly kind: "remote"; readonly computer: string; readonly publicQueue: PublicQueue | null };

export function unsupportedName(name: string, operation: string, cause: string): MSMQError {
  return new MSMQError("MQ_ERROR_UNSUPPORTED_FORMATNAME_OPERATION", `${quote(name)} cannot be ${operation}: ${cause}.`);
}

export class Resolver {
  constructor(private readonly manager: QueueManager) {}

  notFound(name: string): MSMQError {
    return new MSMQError(
      "MQ_ERROR_QUEUE_NOT_FOUND",
      `The queue ${quote(name)} was not found in ${this.manager.location}. ` +
        "Create it first, or check MQOA_HOME: each account has its own home.",
    );
  }

  queue(id: QueueId | null): KnownQueue | null {
    return KnownQueue.load(this.manager.store, this.manager.computer.name, id);
  }

  /** The name that MSMQ gives a queue of this computer (PATH-7). */
  formatNameOf(queue: QueueDefinition): FormatName {
    const { computer, isDomain } = this.manager;
    if (!isDomain) {
      const path = { computer: computer.name, isPrivate: isPrivate(queue), name: queue.name };
      return { kind: "direct", protocol: "OS", path, suffix: "" };
    }
    if (isPrivate(queue)) return { kind: "private", machine: computer.guid, number: queue.id, suffix: "" };
    return { kind: "public", guid: queue.guid, suffix: "" };
  }

  /** The elements of the name. A path has one. */
  elements({ form, text }: QueueName): FormatName[] {
    this.manager.chores.tick(Date.now());
    return form === "format" ? parseFormatNames(text) : [this.#resolvePath(text)];
  }

  /** The one queue that the name must stand for. */
  single(name: QueueName, operation: string): SingleName {
    const [element, second] = this.elements(name);
    if (element?.kind === "list") this.manager.requireDomain(`The name ${quote(name.text)}`);
    if (element?.kind === "connector") throw unsupportedName(name.text, operation, "this is not a connector server");
    if (!element || second || element.kind === "list" || element.kind === "multicast") {
      throw unsupportedName(name.text, operation, "it stands for several queues, and can only be sent to");
    }
    return element;
  }

  /** A path that this computer can act on: any public one, or one of its own private ones (PATH-6). */
  path(text: string): PathName {
    const path = parsePathName(text);
    if (path.isPrivate && !this.manager.computer.isCalled(path.computer)) {
      const cure = `use the format name DIRECT=OS:${printPathName(path)}`;
      throw illegalPathName(text, `a private queue on another computer has no path name; ${cure}`);
    }
    return path;
  }

  #resolvePath(text: string): FormatName {
    const path = this.path(text);
    if (!path.isPrivate) {
      this.manager.requireDomain(`The public path ${quote(text)}`);
      this.manager.domain.synchronize();
    }
    if (this.manager.computer.isCalled(path.computer)) {
      const queue = this.#named(path);
      if (queue) return this.formatNameOf(queue.definition);
    } else {
      const queue = this.publicQueueAt(path);
      if (queue) return { kind: "public", guid: queue.guid, suffix: "" };
    }
    throw this.notFound(text);
  }

  publicQueueAt(path: PathName): PublicQueue | null {
    const { directory } = this.manager;
    const computer = directory.computerNamed(path.computer);
    return computer && directory.queueNamed(computer.guid, path.name);
  }

  /** The format name of the public queue or the distribution list at an ADsPath. */
  resolveAdsPath(text: string): FormatName {
    const object = parseAdsPath(text);
    if (!object) throw illegalPathName(text, "an ADsPath is LDAP://CN=name,... or LDAP://<GUID=guid>");
    const { directory } = this.manager;
    if (object.kind === "queue") return this.#resolvePath(`${object.computer}\\${object.name}`);
    const list = object.kind === "list" ? directory.lists.named(object.name) : directory.lists.get(object.guid);
    if (list) return { kind: "list", guid: list.guid, domain: "" };
    if (object.kind === "guid" && directory.queue(object.guid))
      return { kind: "public", guid: object.guid, suffix: "" };
    throw this.notFound(text);
  }

  #named(path: PathName): KnownQueue | null {
    return this.queue(QUEUE_NAMES.get(this.manager.store, nameKey(path.isPrivate, path.name)));
  }

  /** The queue of this computer that the name stands for, whichever computer it names. Needs no directory. */
  findHere(name: FormatName): KnownQueue | null {
    switch (name.kind) {
      case "public":
        return this.queue(QUEUE_GUIDS.get(this.manager.store, name.guid));
      case "private": {
        const queue = name.machine === this.manager.computer.guid ? this.queue(name.number) : null;
        return queue && isPrivate(queue.definition) ? queue : null;
      }
      case "direct":
      case "http":
        return this.#named(name.path);
      default:
        return null;
    }
  }

  /** The computer that a name points to, or null for this one. */
  #otherComputer(name: Exclude<SingleName, { kind: "public" }>): string | null {
    const { computer } = this.manager;
    if ("machine" in name) return name.machine === computer.guid ? null : name.machine;
    const host = name.kind === "system" ? name.computer : name.path.computer;
    // Another port of this host may be another queue manager's.
    const ownPort = name.kind !== "http" || name.port === null;
    return ownPort && computer.isCalled(host) ? null : host;
  }

  locate(name: SingleName): Location {
    if (name.kind === "public" || name.kind === "private") {
      this.manager.requireDomain(`The name ${quote(printFormatName(name))}`);
    }
    const computer = name.kind === "public" ? null : this.#otherComputer(name);
    if (computer !== null) return { kind: "remote", computer, publicQueue: null };
    if (name.kind === "system" || name.kind === "machine") return { kind: "system", queue: name.queue };

    let queue = this.findHere(name);
    if (!queue && name.kind === "public") {
      const publicQueue = this.manager.directory.queue(name.guid);
      if (publicQueue && publicQueue.machine !== this.manager.computer.guid) {
        return { kind: "remote", computer: publicQueue.machine, publicQueue };
      }
    }
    // Another computer may have created the public queue a moment ago.
    if (!queue && this.manager.domain.trySynchronize()) queue = this.findHere(name);
    if (!queue) throw this.notFound(printFormatName(name));
    return { kind: "local", queue, suffix: "suffix" in name ? name.suffix : "" };
  }

  /** The name as a message carries it: `.` would mean another computer to the receiver. */
  absolute(name: FormatName): string {
    if (name.kind !== "direct" || !/^(\.|localhost)$/i.test(name.path.computer)) return printFormatName(name);
    return printFormatName({ ...name, path: { ...name.path, computer: this.manager.computer.name } });
  }
}
