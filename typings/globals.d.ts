// The names that `mqoa run` gives a JScript file. For completion and checking in an editor, start the file with
//   /// <reference types="mqoa/globals" />
import type { ObjectFor } from "../dist/com/classes.js";
import type * as vb from "../dist/script/vb.js";

interface HostObjects {
  "scripting.dictionary": vb.Dictionary;
  "scripting.filesystemobject": vb.FileSystemObject;
  "vbscript.regexp": vb.VbRegExp;
  "wscript.network": vb.WshNetwork;
  "wscript.shell": vb.WshShell;
}

type Created<ProgId extends string> =
  Lowercase<ProgId> extends keyof HostObjects ? HostObjects[Lowercase<ProgId>] : ObjectFor<ProgId>;

/** In JScript, calling a collection reads its Item. */
type Callable<Collection extends { Item: unknown }> = Collection & Collection["Item"];

interface ScriptHost extends Omit<vb.WindowsScriptHost, "Arguments" | "CreateObject"> {
  readonly Arguments: Callable<vb.WshArguments> & {
    readonly length: number;
    readonly Named: Callable<vb.WshNamed>;
    readonly Unnamed: Callable<vb.WshUnnamed>;
  };
  /** With a prefix, the object's events call the functions named prefix + event. */
  CreateObject<ProgId extends string>(progId: ProgId, prefix?: string): Created<ProgId>;
}

declare global {
  const WScript: ScriptHost;
  const ActiveXObject: new <ProgId extends string>(progId: ProgId) => Created<ProgId>;
  function CreateObject<ProgId extends string>(progId: ProgId): Created<ProgId>;
  function GetObject(moniker: string, progId?: string): object;

  class Enumerator<Item> {
    constructor(collection: Iterable<Item>);
    atEnd(): boolean;
    item(): Item;
    moveFirst(): void;
    moveNext(): void;
  }

  class VBArray<Item> {
    constructor(array: Iterable<Item>);
    dimensions(): number;
    getItem(...indexes: number[]): Item;
    lbound(dimension?: number): number;
    ubound(dimension?: number): number;
    toArray(): Item[];
  }
}
