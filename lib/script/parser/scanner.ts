import { parseDate } from "../runtime/date-text.js";
import type { Dialect, Position } from "./ast.js";
import { type SyntaxErrorNumber, VBSyntaxError } from "./syntax-error.js";

export interface Token extends Position {
  kind: "word" | "bracketed" | "number" | "string" | "date" | "symbol" | "comment" | "newline" | "end";
  /** A name as written, a string's value, a comment's text. */
  text: string;
  /** What the grammar matches: a word in lower case or a symbol, and "" for the rest. */
  key: string;
  /** VB6's type suffix on a name. */
  suffix: string;
  /** What parts it from the token before. */
  gap: "none" | "space" | "continuation";
  startsLine: boolean;
}

const MAX_NAME_LENGTH = 255;
const patterns = {
  restOfLine: /[^\r\n]*/y,
  continuation: /_[ \t]*(?:\r\n?|\n|$)/y,
  bracketed: /\[[^\]\r\n]*\]/y,
  date: /#[^#\r\n]{1,60}#/y,
  symbol: /<>|><|<=|=<|>=|=>|[-+*/\\^&=<>(),.:]/y,
  vb6Symbol: /:=|[;#!]/y,
  suffix: /[$%@]|[&!#](?![\w[])/y,
};
const dialects = {
  vbscript: {
    word: /[a-z]\w*/iy,
    number: /(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d*)?|&h[\da-f]+&?|&o?[0-7]+&?/iy,
  },
  vb6: {
    word: /[a-z\u00aa-\ufdff][\w\u00aa-\ufdff]*/iy,
    number: /(?:\d+\.?\d*|\.\d+)(?:[ed][-+]?\d+)?[%&!#@]?|&h[\da-f]+[&%]?|&o[0-7]+[&%]?/iy,
  },
};
const respelled: Record<string, string> = { "><": "<>", "=<": "<=", "=>": ">=" };

/** Reads tokens on demand, so that the first error in the file is the one reported. */
export class Scanner {
  readonly isVb6: boolean;
  token: Token;
  /** The line of the token last taken. */
  lastLine = 1;
  private readonly lexicon: { word: RegExp; number: RegExp };
  private readonly lookahead: Token[] = [];
  private offset = 0;
  private line = 1;
  private lineStart = 0;
  private previous: Token | undefined;

  constructor(
    private readonly source: string,
    dialect: Dialect,
  ) {
    this.isVb6 = dialect === "vb6";
    this.lexicon = dialects[dialect];
    this.token = this.scan();
  }

  take(): Token {
    const taken = this.token;
    this.lastLine = taken.line;
    this.token = (this.lookahead.length > 0 && this.lookahead.shift()) || this.scan();
    return taken;
  }

  peek(distance = 1): Token {
    while (this.lookahead.length < distance) this.lookahead.push(this.scan());
    return this.lookahead[distance - 1] ?? this.token;
  }

  at(key: string): boolean {
    return this.token.key === key;
  }

  accept(key: string): boolean {
    if (this.token.key !== key) return false;
    this.take();
    return true;
  }

  expect(key: string, error: SyntaxErrorNumber = 1002): void {
    if (!this.accept(key)) this.fail(error);
  }

  atLineEnd(): boolean {
    const { kind } = this.token;
    return kind === "newline" || kind === "comment" || kind === "end";
  }

  atStatementEnd(): boolean {
    return this.atLineEnd() || this.at(":") || this.at("else") || this.at("end");
  }

  fail(error: SyntaxErrorNumber, at: Position = this.token, detail?: string): never {
    throw new VBSyntaxError(error, at, detail);
  }

  private match(pattern: RegExp): string {
    pattern.lastIndex = this.offset;
    if (!pattern.test(this.source)) return "";
    const start = this.offset;
    this.offset = pattern.lastIndex;
    return this.source.slice(start, this.offset);
  }

  private startLine(): void {
    this.line++;
    this.lineStart = this.offset;
  }

  private skipGap(): Token["gap"] {
    for (let gap: Token["gap"] = "none"; ; ) {
      const code = this.source.charCodeAt(this.offset);
      if (code === 32 || code === 9 || code === 11 || code === 12 || (code === 0xa0 && this.isVb6)) {
        this.offset++;
        if (gap === "none") gap = "space";
      } else if (code === 95 && this.match(patterns.continuation)) {
        this.startLine();
        gap = "continuation";
      } else {
        return gap;
      }
    }
  }

  private scan(): Token {
    const gap = this.skipGap();
    const startsLine = this.previous === undefined || this.previous.kind === "newline";
    const column = this.offset - this.lineStart + 1;
    const token: Token = { kind: "end", text: "", key: "", suffix: "", gap, startsLine, line: this.line, column };
    // Editors of the DOS era end a file with Ctrl-Z.
    if (this.offset < this.source.length && this.source[this.offset] !== "\x1a") token.kind = this.read(token);
    this.previous = token;
    return token;
  }

  private read(token: Token): Token["kind"] {
    const first = this.source[this.offset];
    if (first === "\r" || first === "\n") {
      this.offset += this.source.startsWith("\r\n", this.offset) ? 2 : 1;
      this.startLine();
      return "newline";
    }
    if (first === '"') return this.readString(token);
    if (first === "'") {
      this.offset++;
      return this.readComment(token);
    }
    if (first === "[") {
      token.text = (this.match(patterns.bracketed) || this.failAtLineEnd(1007)).slice(1, -1);
      return "bracketed";
    }
    if (first === "(" || first === ")" || first === ",") {
      this.offset++;
      token.text = token.key = first;
      return "symbol";
    }
    token.text = this.match(this.lexicon.word);
    if (token.text) return this.readWord(token);
    token.text = this.match(this.lexicon.number);
    if (token.text) return "number";
    if (first === "#" && this.readDate(token)) return "date";
    token.text =
      (this.isVb6 && this.match(patterns.vb6Symbol)) || this.match(patterns.symbol) || this.fail(1032, token);
    token.key = respelled[token.text] ?? token.text;
    return "symbol";
  }

  private readWord(token: Token): Token["kind"] {
    if (token.text.length > MAX_NAME_LENGTH) this.fail(1030, token);
    const key = token.text.toLowerCase();
    if (key === "rem" && this.previous?.key !== ".") return this.readComment(token);
    token.key = key;
    if (this.isVb6) token.suffix = this.match(patterns.suffix);
    return "word";
  }

  private readComment(token: Token): "comment" {
    let line = this.match(patterns.restOfLine);
    token.text = line;
    while (this.isVb6 && line.endsWith(" _") && this.match(/\r\n?|\n/y)) {
      this.startLine();
      line = this.match(patterns.restOfLine);
      token.text += `\n${line}`;
    }
    return "comment";
  }

  private readString(token: Token): "string" {
    const start = this.offset + 1;
    do {
      if (!this.match(/"[^"\r\n]*"/y)) this.failAtLineEnd(1033);
    } while (this.source[this.offset] === '"');
    token.text = this.source.slice(start, this.offset - 1).replaceAll('""', '"');
    return "string";
  }

  private readDate(token: Token): boolean {
    const start = this.offset;
    token.text = this.match(patterns.date).slice(1, -1);
    // In VB6, `#1, 2#` is a file number and a Double.
    if (parseDate(token.text) !== undefined && !(this.isVb6 && /^\d+\s*,/.test(token.text))) return true;
    if (!this.isVb6) this.fail(1002, token);
    this.offset = start;
    return false;
  }

  private failAtLineEnd(error: SyntaxErrorNumber): never {
    this.match(patterns.restOfLine);
    this.fail(error, { line: this.line, column: this.offset - this.lineStart + 1 });
  }
}
