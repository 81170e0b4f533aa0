import { CStr } from "../runtime/convert.js";
import { describeError, VbError } from "../runtime/errors.js";
import { temporary } from "../runtime/lifetime.js";
import { VbRegExp } from "../runtime/regexp.js";
import type { Variant } from "../runtime/values.js";
import { lazily, msmqClasses } from "./lazy.js";

const dictionary = lazily<typeof import("./dictionary.js")>("./dictionary.js");
const environment = lazily<typeof import("./environment.js")>("./environment.js");
const fileSystem = lazily<typeof import("./file-system.js")>("./file-system.js");
const shell = lazily<typeof import("./shell.js")>("./shell.js");

const factories = new Map<string, () => object>([
  ["scripting.dictionary", () => new (dictionary().Dictionary)()],
  ["scripting.filesystemobject", () => new (fileSystem().FileSystemObject)()],
  ["vbscript.regexp", () => new VbRegExp()],
  ["wscript.network", () => new (environment().WshNetwork)()],
  ["wscript.shell", () => new (shell().WshShell)()],
]);

/** Makes CreateObject, or GetObject, call `create` for this ProgID or moniker, in any letter case. */
export function registerProgId(progId: string, create: () => object): void {
  if (typeof create !== "function") throw new TypeError(`${progId} must be given a function that makes its object.`);
  factories.set(progId.toLowerCase(), create);
}

function cannotCreate(name: string): never {
  throw new VbError(429, `${describeError(429)}: '${name}'`);
}

export function CreateObject(progId: Variant, server: Variant = ""): object {
  const name = CStr(progId);
  const here = () => [".", "localhost", msmqClasses().computerName().toLowerCase()];
  if (CStr(server) !== "" && !here().includes(CStr(server).toLowerCase())) throw new VbError(462);
  const create = factories.get(name.toLowerCase()) ?? factories.get(name.toLowerCase().replace(/\.\d+$/, ""));
  const object = create?.() ?? (/^msmq\./i.test(name) ? msmqClasses().createInstance(name) : undefined);
  return temporary(object ?? cannotCreate(name));
}

/** Only what a user has registered: a ProgID, or a moniker such as "winmgmts:" by its start. */
export function GetObject(moniker: Variant = "", progId: Variant = ""): object {
  if (CStr(progId) !== "") return CreateObject(progId);
  const create = factories.get(CStr(moniker).toLowerCase().replace(/:.*/s, ":"));
  return temporary(create?.() ?? cannotCreate(CStr(moniker)));
}
