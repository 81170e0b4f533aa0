// VB6's statements for text files, and Debug.Print.
import type { Expression, StatementOf } from "../parser/ast.js";
import { boxed, scalar } from "./convert.js";
import { noteAssumption } from "./differences.js";
import { locate, translate } from "./expressions.js";
import { guarded } from "./guards.js";
import { type Scope, Untranslatable } from "./scope.js";
import { write } from "./statements.js";
import { quote } from "./text.js";
import { STRING, VARIANT } from "./types.js";

function argument(scope: Scope, node: Expression | null | undefined): string {
  return node ? boxed(scope, scalar(scope, translate(scope, node))) : "undefined";
}

const file = (scope: Scope, node: Expression | null | undefined): string =>
  scope.call("fileNumber", argument(scope, node));

function print(scope: Scope, { form, file: number, object, items }: StatementOf<"Print">): string {
  if (!number && !(object?.kind === "Name" && object.key === "debug"))
    throw new Untranslatable("printing on a form or a printer");
  const target = number ? file(scope, number) : scope.unit.import("mqoa/vb", "Debug");
  const codes = items.flatMap(({ value, separator }) => [
    ...(value ? [argument(scope, value)] : []),
    ...(separator === "," && form === "print" ? [scope.unit.import("mqoa/vb", "NextZone")] : []),
  ]);
  const staysOnLine = Boolean(items.at(-1)?.separator);
  if (form === "write" && staysOnLine) throw new Untranslatable("Write # that stays on its line");
  return `${target}.${form === "write" ? "Write" : staysOnLine ? "PrintPart" : "Print"}(${codes.join(", ")})`;
}

export function fileStatement(scope: Scope, statement: StatementOf<"Print" | "Open" | "File">): string {
  if (statement.kind === "Print") return guarded(scope, () => print(scope, statement));
  if (statement.kind === "Open") {
    const { path, mode, file: number } = statement;
    if (!["input", "output", "append"].includes(mode)) throw new Untranslatable(`a file opened for ${mode} access`);
    if (mode !== "input") noteAssumption(scope, "files");
    return guarded(scope, () => scope.call("openFile", argument(scope, path), quote(mode), argument(scope, number)));
  }
  const { verb, operands } = statement;
  const [number, ...targets] = operands;
  if (verb === "close" || verb === "name") {
    return guarded(scope, () =>
      scope.call(verb === "close" ? "closeFiles" : "renameFile", ...operands.map((node) => argument(scope, node))),
    );
  }
  if (verb !== "input" && verb !== "line input") throw new Untranslatable(`the ${verb} statement`);
  const [method, type] = verb === "input" ? ["Input", VARIANT] : ["LineInput", STRING];
  const read = (target: Expression): string => {
    const place = locate(scope, target);
    const asText = verb === "input" && place.type?.kind === "string" ? "true" : "";
    return write(place, () => ({ code: `${file(scope, number)}.${method}(${asText})`, type, isFresh: true }));
  };
  return targets.map((target) => (target ? guarded(scope, () => read(target)) : "")).join("\n");
}
