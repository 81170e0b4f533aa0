// A class's table of the members that some code calls by name, which coerces their arguments as VB would.
import { callCode, forwardedArguments, resultOf } from "./calls.js";
import { boxed } from "./convert.js";
import { noteLateCallee } from "./creation.js";
import { emptyIsMissing, takesEmptyForMissing } from "./differences.js";
import { typeOf } from "./inference.js";
import { Scope, Untranslatable, type Value } from "./scope.js";
import type { Member, Procedure } from "./symbols.js";
import { braces, lines, quote } from "./text.js";
import { isReference, VARIANT } from "./types.js";
import { markEscape, variablePlace } from "./variables.js";

const variant = (code: string): Value => ({ code, type: VARIANT, isStored: true });

function exposed(scope: Scope, value: Value): string {
  markEscape(scope, value);
  return boxed(scope, value, scope.project.exactElements).replace(/^void /, "");
}

function procedureEntry(scope: Scope, slot: string, procedure: Procedure): string {
  const { project } = scope;
  const { parameters } = procedure;
  noteLateCallee(scope, procedure);
  const names = parameters.map(({ id }) => (id === "self" ? "self_" : id));
  const isSpread = parameters.at(-1)?.parameter?.paramArray;
  const codes = forwardedArguments(scope, procedure, names.map(variant));
  if (parameters.some(({ exact }) => exact)) project.learn(project, "exactElements");
  const passesBack = slot === "get" && parameters.find(({ isWritten, parameter }) => isWritten && !parameter?.byVal);
  const differences = [
    ...(passesBack ? [`${procedure.node.name} does not pass ${passesBack.name} back`] : []),
    ...parameters.filter(takesEmptyForMissing).map(emptyIsMissing),
  ];
  const note = lines(...differences.map((text) => scope.review(procedure.node, `called on a Variant, ${text}`)));
  const spread = (list: string[]): string[] =>
    list.map((item, index) => (isSpread && index === list.length - 1 ? `...${item}` : item));
  const call = callCode(scope, procedure, spread(codes), "self");
  const least = parameters.filter(({ parameter }) => !parameter?.optional && !parameter?.paramArray).length;
  const takes =
    slot === "get" && parameters.length > 0 && `takes: [${least}, ${isSpread ? "Infinity" : parameters.length}],`;
  const head = `(${["self", ...spread(names)].join(", ")})`;
  if (!procedure.result) return lines(note, takes, `${slot}: ${head} => ${braces(`${call};`)}`);
  return lines(
    note,
    takes,
    `${slot}: ${head} => ${exposed(scope, resultOf(scope, procedure, call, project.exactElements))}`,
  );
}

function entries(scope: Scope, member: Member): string[] {
  if (member.kind === "routine") {
    return (["get", "let", "set"] as const).flatMap((slot) =>
      member[slot] ? procedureEntry(scope, slot, member[slot]) : [],
    );
  }
  if (member.kind !== "variable") return [];
  const place = variablePlace(scope, member, "self");
  const isObject = isReference(member.declared);
  const assign = (): string => `(self, value) => ${braces(`${place.write?.(() => variant("value"), isObject)};`)}`;
  const isFixed = member.node?.bounds?.length || typeOf(member).kind === "record";
  const slots =
    isFixed || !scope.project.lateAssignments.has(member.name.toLowerCase()) ? [] : isObject ? ["set"] : ["let", "set"];
  return [
    `get: (self) => ${exposed(scope, place.read(scope.project.exactElements))}`,
    ...slots.map((slot) => `${slot}: ${assign()}`),
  ];
}

export function lateBinding({ container, project, unit }: Scope): string {
  // A member of an interface answers to its own name, unless the class has one of that name too.
  const implemented = container.interfaces.flatMap(({ name, members }) =>
    [...members.keys()].flatMap((key): [string, Member][] => {
      const routine = container.routine(`${name.toLowerCase()}_${key}`);
      return routine ? [[key, routine]] : [];
    }),
  );
  const reachable = new Map([...implemented, ...[...container.members].filter(([, member]) => member.isPublic)]);
  const table = [...reachable].flatMap(([key, member]) => {
    if (!(project.lateNames.has(key) || (key === container.defaultMember && project.lateNames.has("")))) return [];
    try {
      return `${quote(key)}: ${braces(entries(new Scope(container), member).join(",\n"))}`;
    } catch (error) {
      // VB cannot call it by name either: it takes or gives a user-defined type.
      if (error instanceof Untranslatable) return [];
      throw error;
    }
  });
  if (table.length === 0) return "";
  const defaultMember = container.defaultMember ? [quote(container.defaultMember)] : [];
  return `${unit.import("mqoa/vb", "lateBind")}(${[container.id, braces(table.join(",\n")), ...defaultMember].join(", ")});`;
}
