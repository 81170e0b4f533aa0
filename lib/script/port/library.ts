// The classes that translated code can bind to early: MSMQ's, from its type library, and the script host's.
import { type ClassDescription, TYPE_LIBRARY } from "../../com/type-library.js";
import {
  builtInType,
  EMPTY,
  type LibraryClass,
  type LibraryMember,
  listOf,
  STRING,
  type Type,
  VARIANT,
} from "./types.js";

const entry =
  "Path:String Name:String ParentFolder:Folder? DateCreated:Date DateLastModified:Date DateLastAccessed:Date";
const entryMethods = "Attributes:Long Size:Double Delete(Force?) Copy(Destination,Overwrite?) Move(Destination)";

/**
 * Each member is `Name(parameters):Type`. `!` marks one that cannot fail, `*` the default member and `?` what is
 * optional or may be Nothing. A member that is left out here still works, found by name at run time.
 */
const hostClasses: Record<string, string> = {
  WScript: `Echo(...)! Quit(Code?):Never Sleep(Time)! Arguments:WshArguments! ScriptName:String! ScriptFullName:String!
    StdIn:TextStream! StdOut:TextStream! StdErr:TextStream! *Name:String! Version:String! FullName:String! Path:String!
    DisconnectObject(Object)`,
  WshArguments:
    "*Item(Index):String Count:Long! Length:Long! Named:WshNamed! Unnamed:WshUnnamed! ShowUsage() each:String",
  WshUnnamed: "*Item(Index):String Count:Long! Length:Long! each:String",
  WshNamed: "*Item(Name):StringOrEmpty! Exists(Name):Boolean! Count:Long! Length:Long! each:String",
  WshShell: `CurrentDirectory:String Environment(Type?):WshEnvironment! ExpandEnvironmentStrings(Text):String!
    Run(Command,WindowStyle?,WaitOnReturn?):Long`,
  WshEnvironment: "*Item(Name):String! Count:Long! Remove(Name) each:String",
  WshNetwork: "ComputerName:String! UserDomain:String! UserName:String!",
  Err: `*Number:Long! Description:String! Source:String! HelpFile:String! HelpContext:Long! Clear()!
    Raise(Number,Source?,Description?,HelpFile?,HelpContext?):Never`,
  Dictionary: `*Item(Key):Variant Count:Long! CompareMode:Long Add(Key,Item) Exists(Key):Boolean! Key(Key):Variant
    Keys():Variants! Items():Variants! Remove(Key) RemoveAll()! each:Variant`,
  Collection: "*Item(Index):Variant Count:Long! Add(Item,Key?,Before?,After?) Remove(Index) each:Variant",
  VbRegExp: `Pattern:String Global:Boolean IgnoreCase:Boolean Multiline:Boolean Test(Text):Boolean Execute(Text):Object
    Replace(Text,Replacement):String`,
  FileSystemObject: `FileExists(Path):Boolean! FolderExists(Path):Boolean! GetFile(Path):File GetFolder(Path):Folder
    CreateFolder(Path):Folder CreateTextFile(FileName,Overwrite?,Unicode?):TextStream DeleteFile(Path,Force?)
    OpenTextFile(FileName,IOMode?,Create?,Format?):TextStream DeleteFolder(Path,Force?) MoveFile(Source,Destination)
    CopyFile(Source,Destination,Overwrite?) BuildPath(Path,Name):String GetAbsolutePathName(Path):String
    GetParentFolderName(Path):String GetFileName(Path):String GetBaseName(Path):String GetExtensionName(Path):String
    GetTempName():String GetSpecialFolder(Which):Folder`,
  File: `*${entry} ${entryMethods} OpenAsTextStream(IOMode?,Format?):TextStream`,
  Folder: `*${entry} ${entryMethods} Files:Object SubFolders:Object`,
  TextStream: `Line:Long Column:Long AtEndOfStream:Boolean AtEndOfLine:Boolean Read(Characters):String ReadAll():String
    ReadLine():String Skip(Characters) SkipLine() Write(Text) WriteLine(Text?) WriteBlankLines(Lines) Close()`,
  App: "Path:String! EXEName:String! Title:String! LogEvent(LogBuffer,EventType?)!",
  Debug: "Assert(Condition)!",
};

const progIds: Record<string, string> = {
  "scripting.dictionary": "Dictionary",
  "scripting.filesystemobject": "FileSystemObject",
  "vbscript.regexp": "VbRegExp",
  "wscript.network": "WshNetwork",
  "wscript.shell": "WshShell",
};

function hostClass(name: string, description: string): LibraryClass {
  const creatable = name === "Collection" || Object.values(progIds).includes(name);
  const result: LibraryClass = {
    kind: "library",
    name,
    from: "mqoa/vb",
    members: new Map(),
    events: {},
    disposable: false,
    creatable,
  };
  for (const [, star, member = "", list, type = "", bang] of description.matchAll(
    /(\*?)(\w+)(?:\((.*?)\))?(?::(\w+\??))?(!?)/g,
  )) {
    const key = member.toLowerCase();
    if (star) result.defaultMember = key;
    if (member === "each") result.element = type;
    else
      result.members.set(key, {
        name: member,
        type,
        quiet: bang === "!",
        parameters: list?.split(",").filter(Boolean),
      });
  }
  return result;
}

/** What the type library leaves as Variant or Object, or as an object that is in fact never Nothing. */
function refinedType(owner: string, name: string, type: string): string {
  if (name === "Body") return "Body";
  const isCertain =
    ["Open", "BeginTransaction", "EodGetSendInfo"].includes(name) || owner === "MSMQQuery" || name === "QueueInfo";
  if (type.startsWith("MSMQ")) return isCertain ? type : `${type}?`;
  return /^(Response)?Destination$/.test(name) ? "MSMQDestination?" : type;
}

function msmqClass(name: string, { properties, methods, events = {} }: ClassDescription): LibraryClass {
  const members = new Map<string, LibraryMember>();
  for (const [member, type] of Object.entries(properties)) {
    const quiet = (name === "MSMQMessage" && member !== "Body") || member.startsWith("IsOpen");
    members.set(member.toLowerCase(), { name: member, type: refinedType(name, member, type), quiet });
  }
  for (const [member, [type, ...parameters]] of Object.entries(methods)) {
    members.set(member.toLowerCase(), {
      name: member,
      type: refinedType(name, member, type),
      parameters,
      quiet: false,
    });
  }
  const disposable = ["MSMQQueue", "MSMQDestination", "MSMQTransaction"].includes(name);
  const defaultMember = members.has("item") ? "item" : undefined;
  return { kind: "library", name, from: "mqoa", members, events, disposable, defaultMember, creatable: true };
}

const classes = new Map<string, LibraryClass>(
  [
    ...Object.entries(hostClasses).map(([name, description]) => hostClass(name, description)),
    ...Object.entries<ClassDescription>(TYPE_LIBRARY).map(([name, description]) => msmqClass(name, description)),
  ].map((described) => [described.name.toLowerCase(), described]),
);

/** The objects that are simply there. No variable is declared as one. */
export function globalObject(key: string, isScript: boolean): LibraryClass | undefined {
  const names = isScript ? ["err", "wscript", "wsh"] : ["err", "app", "debug"];
  return names.includes(key) ? classes.get(key === "wsh" ? "wscript" : key) : undefined;
}

export const isGlobalObject = ({ name }: LibraryClass): boolean => ["WScript", "Err", "App", "Debug"].includes(name);

/** By the name that an As clause or New gives it. */
export function libraryClass(name: string): LibraryClass | undefined {
  const key = name.toLowerCase().replace(/^(msmq|scripting|vba|iwshruntimelibrary|vbscript_regexp_55)\./, "");
  const found = classes.get(key === "regexp" ? "vbregexp" : key.replace(/^i(msmq\D+)\d?$/, "$1"));
  return found && !isGlobalObject(found) ? found : undefined;
}

export function classOfProgId(progId: string): LibraryClass | undefined {
  const key = progId.toLowerCase().replace(/\.\d+$/, "");
  return /^msmq\.msmq/.test(key)
    ? libraryClass(key)
    : Object.hasOwn(progIds, key)
      ? libraryClass(progIds[key] ?? "")
      : undefined;
}

const namedTypes: Record<string, Type> = {
  "": EMPTY,
  Never: EMPTY,
  Body: { kind: "body" },
  Bytes: { kind: "bytes" },
  Strings: listOf(STRING),
  Variants: listOf(VARIANT),
  StringOrEmpty: { ...STRING, orEmpty: true },
};

export function libraryType(name: string): Type {
  const target = libraryClass(name.replace("?", ""));
  if (target) return { kind: "object", class: target, orNothing: name.endsWith("?") };
  return namedTypes[name] ?? builtInType(name) ?? VARIANT;
}

/** The type library names MSMQ's parameters but calls nearly all of them Variant. This is what they take. */
export function parameterType(name: string): string {
  if (/^(Want|Is|f[A-Z])/.test(name)) return "Boolean";
  if (/^(Access|ShareMode|ReceiveTimeout|Cursor|ErrorCode|Flags|grf|Rel)/.test(name)) return "Long";
  if (name.endsWith("Time")) return "Date";
  const objects: Record<string, string> = {
    Queue: "MSMQQueue",
    DestinationQueue: "MSMQQueue",
    Event: "MSMQEvent",
    Transaction: "MSMQTransaction",
  };
  return objects[name] ?? (/^(ExternalCertificate|varTransaction|Index)$/.test(name) ? "Variant" : "String");
}
