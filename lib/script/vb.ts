// "mqoa/vb": what translated code imports. It loads neither the parser nor the compiler.

export { WshArguments, WshNamed, WshUnnamed } from "./host/arguments.js";
export { CreateObject, GetObject, registerProgId } from "./host/create-object.js";
export { InputBox, MsgBox } from "./host/dialogs.js";
export { Dictionary } from "./host/dictionary.js";
export { WshEnvironment, WshNetwork } from "./host/environment.js";
export { DoEvents } from "./host/events.js";
export { FileSystemObject } from "./host/file-system.js";
export { File, Folder } from "./host/files.js";
export { WshShell } from "./host/shell.js";
export { TextStream } from "./host/text-stream.js";
export { type EventHandlers, WindowsScriptHost, WScript } from "./host/wscript.js";
export { copy, dim, each, element, redim, setElement, UNSIZED_BYTES } from "./runtime/arrays.js";
export { useCodePage } from "./runtime/code-page.js";
export * from "./runtime/constants.js";
export { finite, isTrue } from "./runtime/convert.js";
export { callDefault, getMember, given, scalar, setDefault, setMember } from "./runtime/dispatch.js";
export { Err, resumeNext } from "./runtime/err.js";
export { VbError } from "./runtime/errors.js";
export { fromBody, toBody, toForeign } from "./runtime/foreign.js";
export * from "./runtime/functions.js";
export { List } from "./runtime/list.js";
export * from "./runtime/logic.js";
export { propertyText } from "./runtime/members.js";
export { add, concat, divide, intDivide, mod, multiply, negate, power, subtract } from "./runtime/operators.js";
export { Match, VbRegExp } from "./runtime/regexp.js";
export {
  asByte,
  asCurrency,
  asDouble,
  asLong,
  asSingle,
  Null,
  TypedNumber,
  type Variant,
  VbArray,
  VbDate,
} from "./runtime/values.js";
export * from "./runtime/vb6/index.js";
