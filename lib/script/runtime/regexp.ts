import { CBool, CLng, CStr, comText } from "./convert.js";
import { vbError } from "./errors.js";
import { List } from "./list.js";
import { DEFAULT_MEMBER, HostObject } from "./objects.js";
import type { Variant } from "./values.js";

class MatchList<Item extends Variant> extends List<Item> {
  override Item(index: Variant): Item {
    if (CLng(index) < 0 || CLng(index) >= this.Count) throw vbError(5);
    return super.Item(index);
  }
}

class ISubMatches extends MatchList<string | undefined> {}
class IMatchCollection2 extends MatchList<Match> {}

export class Match extends HostObject {
  static override readonly typeName = "IMatch2";
  static override readonly [DEFAULT_MEMBER] = "Value";
  readonly Value: string;
  readonly FirstIndex: number;
  readonly Length: number;
  readonly SubMatches: List<string | undefined>;

  constructor(match: RegExpExecArray) {
    super();
    this.Value = match[0];
    this.FirstIndex = match.index;
    this.Length = match[0].length;
    this.SubMatches = new ISubMatches(match.slice(1));
  }
}

const PATTERN_ERRORS = [
  ["Nothing to repeat", 5018],
  ["Unterminated character class", 5019],
  ["Unterminated group", 5020],
  ["Range out of order", 5021],
] as const;

/** VBScript's RegExp. Its patterns are JavaScript's, but that a dot also matches a carriage return. */
export class VbRegExp extends HostObject {
  static override readonly typeName = "IRegExp2";
  #pattern = "";
  readonly #flags = new Set<string>();
  #compiled: RegExp | undefined;

  get Pattern(): string {
    return this.#pattern;
  }
  set Pattern(value: Variant) {
    this.#pattern = CStr(value);
    this.#compiled = undefined;
  }
  get Global(): boolean {
    return this.#flags.has("g");
  }
  set Global(value: Variant) {
    this.#setFlag("g", value);
  }
  get IgnoreCase(): boolean {
    return this.#flags.has("i");
  }
  set IgnoreCase(value: Variant) {
    this.#setFlag("i", value);
  }
  get Multiline(): boolean {
    return this.#flags.has("m");
  }
  set Multiline(value: Variant) {
    this.#setFlag("m", value);
  }

  Test(text: Variant): boolean {
    return CStr(text).search(this.#expression()) >= 0;
  }

  Execute(text: Variant): List<Match> {
    const matches = this.Global ? [...CStr(text).matchAll(this.#expression())] : [this.#expression().exec(CStr(text))];
    return new IMatchCollection2(matches.flatMap((match) => (match ? [new Match(match)] : [])));
  }

  Replace(text: Variant, replacement: Variant): string {
    return CStr(text).replace(this.#expression(), comText(replacement));
  }

  #setFlag(flag: string, value: Variant): void {
    this.#flags[CBool(value) ? "add" : "delete"](flag);
    this.#compiled = undefined;
  }

  #expression(): RegExp {
    try {
      this.#compiled ??= new RegExp(
        this.#pattern.replace(/\\.|\[(?:\\.|[^\]\\])*\]?|\./gs, (token) => (token === "." ? "[^\\n]" : token)),
        [...this.#flags].join(""),
      );
      return this.#compiled;
    } catch (error) {
      throw vbError(PATTERN_ERRORS.find(([text]) => String(error).includes(text))?.[1] ?? 5017);
    }
  }
}
