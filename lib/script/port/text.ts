// Every piece of a user's text reaches the output through this file, and comes out as a name, a string or a comment.

const reserved = new Set(
  `arguments await break case catch class const continue debugger default delete do else enum eval export extends false
  finally for function if implements import in instanceof interface let new null package private protected public return
  static super switch this throw true try typeof var void while with yield undefined NaN Infinity globalThis require
  exports module any unknown never number string boolean symbol object bigint Array Buffer Date Iterator Math Number Object
  Pick String Symbol __proto__`.split(/\s+/),
);

function plainName(name: string): string {
  return name.replace(/\P{ID_Continue}/gu, "_").replace(/^(?![\p{ID_Start}_])/u, "_");
}

export function identifier(name: string): string {
  const id = plainName(name);
  return reserved.has(id) ? `${id}_` : id;
}

/** A member may be any word, but for those that JavaScript or the EventEmitter it may extend has taken. */
export function memberName(name: string): string {
  const id = plainName(name);
  return /^(constructor|__proto__|on|off|once|emit|listeners|eventNames)$/.test(id) ? `${id}_` : id;
}

export function quote(text: string): string {
  return JSON.stringify(text).replace(/[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ufeff]/g, (character) => {
    return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  });
}

/** Text as part of a template literal. A last `$` is escaped too, since what follows may start with a brace. */
export function templateText(text: string): string {
  return quote(text)
    .slice(1, -1)
    .replace(/\\.|`|\$(?=\{|$)/g, (found) => (found === '\\"' ? '"' : found.length === 1 ? `\\${found}` : found));
}

/** A template literal around `inside`, or a plain string if it has no substitutions. */
export function templateCode(inside: string): string {
  if (inside.replace(/\\./g, "").includes("${")) return `\`${inside}\``;
  return `"${inside.replace(/\\.|"/g, (found) => (found === '"' ? '\\"' : /[`$]/.test(found) ? found.slice(1) : found))}"`;
}

/** Text with nothing in it that a terminal or an editor would act on. */
export function printable(text: string): string {
  return text.replace(/(?!\t)[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu, " ");
}

export function comment(text: string): string {
  return text
    .split("\n")
    .map((line) => printable(line).trimEnd())
    .map((line) => (/^[\s/]*(?:@|<|# *source|prettier-)/.test(line) ? `// '${line}` : `//${line.replace(/^\//, " /")}`))
    .join("\n");
}

export function literalCode(value: string | number | boolean): string {
  if (typeof value === "string") return quote(value);
  return typeof value === "number" && value < 0 ? `(${value})` : String(value);
}

export function capitalized(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1);
}

/** Joins lines, leaving out the empty ones. */
export function lines(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join("\n");
}

export function braces(body: string): string {
  return `{\n${body}\n}`;
}
