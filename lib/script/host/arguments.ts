import { CStr } from "../runtime/convert.js";
import { List } from "../runtime/list.js";
import { HostObject } from "../runtime/objects.js";
import type { Variant } from "../runtime/values.js";
import { stdOut } from "./standard-streams.js";

/** `/name` or `/name:value`. A path such as /tmp/file is not one. */
const NAMED = /^\/([^/:]+)(?::(.*))?$/s;

export class WshUnnamed extends List<string> {
  get Length(): number {
    return this.Count;
  }
}

export class WshNamed extends HostObject {
  readonly #values = new Map<string, { name: string; value: string | undefined }>();

  constructor(args: readonly string[]) {
    super();
    for (const argument of args) {
      const [, name, value] = NAMED.exec(argument) ?? [];
      if (name && !this.Exists(name)) this.#values.set(name.toLowerCase(), { name, value });
    }
  }

  get Count(): number {
    return this.#values.size;
  }
  get Length(): number {
    return this.Count;
  }

  Item(name: Variant): string | undefined {
    return this.#values.get(CStr(name).toLowerCase())?.value;
  }

  Exists(name: Variant): boolean {
    return this.#values.has(CStr(name).toLowerCase());
  }

  *[Symbol.iterator](): Iterator<string> {
    for (const { name } of this.#values.values()) yield name;
  }
}

export class WshArguments extends WshUnnamed {
  readonly #usage: string;

  constructor(args: readonly string[], usage: string) {
    super(args);
    this.#usage = usage;
  }

  get Named(): WshNamed {
    return new WshNamed([...this]);
  }
  get Unnamed(): WshUnnamed {
    return new WshUnnamed([...this].filter((argument) => !NAMED.test(argument)));
  }

  ShowUsage(): void {
    stdOut.WriteLine(this.#usage);
  }
}
