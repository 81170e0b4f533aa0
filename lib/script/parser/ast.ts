// The syntax tree of VBScript 5.8 and VB6. What only VB6 has is marked, and never comes out of a VBScript parse.

export type Dialect = "vbscript" | "vb6";

/** Both count from 1. */
export interface Position {
  line: number;
  column: number;
}

/** `name` is as written, without brackets or type suffix; `key` is its lower case. */
export interface Named extends Position {
  name: string;
  key: string;
}

/** VB6: an `As` clause, or the type that a suffix such as `$` stands for. `name` may be dotted (`MSMQ.MSMQQueue`). */
export interface TypeReference extends Named {
  isNew: boolean;
  isArray: boolean;
  /** Of `String * 10`. */
  length?: Expression;
}

export type NumberType = "Integer" | "Long" | "Single" | "Double" | "Currency";

export type BinaryOperator =
  | ("^" | "*" | "/" | "\\" | "mod" | "+" | "-" | "&")
  | (ComparisonOperator | "is" | "like")
  | ("and" | "or" | "xor" | "eqv" | "imp");

export type ComparisonOperator = "=" | "<>" | "<" | ">" | "<=" | ">=";

export interface Argument {
  /** Null where it is left out between commas. */
  value: Expression | null;
  /** VB6: `name:=value`. */
  name?: string;
}

interface ExpressionFields {
  /** Never negative, but for hexadecimal and octal such as `&HFFFF`. */
  Number: { value: number; type: NumberType; text: string };
  String: { value: string };
  /** `value` is an OLE date: days since 30 December 1899. */
  Date: { value: number; text: string };
  Boolean: { value: boolean };
  Empty: object;
  Null: object;
  Nothing: object;
  Me: object;
  Name: { name: string; key: string; suffix?: string };
  /** `object` is null inside a With block. VB6's `a!b` is parsed as `a("b")`. */
  Member: { object: Expression | null; name: string; key: string };
  /** `callee(args)`: a call, an array element or a default member. */
  Call: { callee: Expression; args: Argument[] };
  /** Kept, because parentheses pass an argument by value. */
  Parentheses: { operand: Expression };
  Unary: { operator: "-" | "+" | "not"; operand: Expression };
  Binary: { operator: BinaryOperator; left: Expression; right: Expression };
  New: { name: string; key: string };
  /** VB6 */
  TypeOf: { operand: Expression; type: TypeReference };
  /** VB6 */
  AddressOf: { operand: Expression };
}

/** `lower` is VB6's `1 To 10`. */
export interface Bound {
  lower?: Expression;
  upper: Expression;
}

export interface Variable extends Named {
  /** Absent for a scalar; empty for `a()`. */
  bounds?: Bound[];
  type?: TypeReference;
  /** VB6 */
  withEvents?: boolean;
}

export interface Constant extends Named {
  value: Expression;
  type?: TypeReference;
}

export interface Parameter extends Named {
  byVal: boolean;
  isArray: boolean;
  /** The rest are VB6's. */
  optional: boolean;
  paramArray: boolean;
  type?: TypeReference;
  defaultValue?: Expression;
}

/** The keyword that was written; `Global` and `Friend` count as public, and `Dim` gives "default". */
export type Visibility = "public" | "private" | "default";

export interface Branch extends Position {
  condition: Expression;
  body: Statement[];
}

export type CaseTest =
  | { kind: "Value"; value: Expression }
  /** VB6 */
  | { kind: "Range"; from: Expression; to: Expression }
  /** VB6 */
  | { kind: "Is"; operator: ComparisonOperator; value: Expression };

export interface Case extends Position {
  /** Null for Case Else. */
  tests: CaseTest[] | null;
  body: Statement[];
}

export interface Signature {
  name: string;
  key: string;
  visibility: Visibility;
  parameters: Parameter[];
  /** VB6 */
  type?: TypeReference;
}

export type ProcedureForm = "sub" | "function" | "get" | "let" | "set";

interface CommonStatementFields {
  /** `trailing` if code stands before it on its line. `text` follows the `'` or Rem. */
  Comment: { text: string; trailing: boolean };
  /** `name` is "explicit", or VB6's "base", "compare" or "private" with a lower-case `value`. */
  Option: { name: string; value: string };
  /** Dim, Public and Private; `isStatic` is VB6's. */
  Dim: { visibility: Visibility; isStatic: boolean; variables: Variable[] };
  /** `target` is a Name, or in VB6 a Member. */
  ReDim: { preserve: boolean; arrays: { target: Expression; bounds: Bound[]; type?: TypeReference }[] };
  Const: { visibility: Visibility; constants: Constant[] };
  /** `target` is a Name, Member or Call. */
  Assign: { isSet: boolean; target: Expression; value: Expression };
  /** With or without `Call`. `f (a)` has one argument, in Parentheses; `f(a)(b) c` has a Call as callee. Erase is one. */
  Invoke: { callee: Expression; args: Argument[] };
  If: { branches: Branch[]; otherwise: Statement[] | null };
  /** `comments` stand before the first Case. */
  Select: { subject: Expression; comments: Statement[]; cases: Case[] };
  For: { counter: Expression; from: Expression; to: Expression; step: Expression | null; body: Statement[] };
  ForEach: { element: Expression; group: Expression; body: Statement[] };
  Do: { condition: Expression | null; until: boolean; testsLast: boolean; body: Statement[] };
  /** While ... Wend, which Exit Do does not leave. */
  While: { condition: Expression; body: Statement[] };
  With: { object: Expression; body: Statement[] };
  Exit: { block: "do" | "for" | "sub" | "function" | "property" };
  /** "off" is GoTo 0. "goto" with a lower-case `label`, and "reset" (GoTo -1), are VB6's. */
  OnError: { action: "resumeNext" | "off" | "goto" | "reset"; label: string };
  Stop: object;
  /** In VBScript it may stand inside a top-level If, Select or loop. */
  Procedure: Signature & { form: ProcedureForm; isDefault: boolean; isStatic: boolean; body: Statement[] };
  /** VBScript only. `body` holds Dim, Procedure and Comment. */
  Class: { name: string; key: string; body: Statement[] };
}

interface Vb6StatementFields {
  /** `Attribute Item.VB_UserMemId = 0` */
  Attribute: { name: string; values: Expression[] };
  /** DefInt A-Z: `letters` are all those covered, in lower case. */
  DefType: { type: string; letters: string };
  Declare: Signature & { library: string };
  Event: Signature;
  Implements: { type: TypeReference };
  /** `body` holds EnumMember and Comment. */
  Enum: { name: string; key: string; visibility: Visibility; body: Statement[] };
  EnumMember: { name: string; key: string; value: Expression | null };
  /** `body` holds a Dim for each field, and Comment. */
  Type: { name: string; key: string; visibility: Visibility; body: Statement[] };
  RaiseEvent: { name: string; key: string; args: Argument[] };
  /** A name or a line number. */
  Label: { name: string; key: string };
  GoTo: { label: string };
  GoSub: { label: string };
  Return: object;
  /** On n GoTo a, b */
  OnGoTo: { selector: Expression; labels: string[]; isGoSub: boolean };
  /** `label` is "" to retry, "next", or a label. */
  Resume: { label: string };
  End: object;
  /** LSet and RSet */
  Align: { side: "left" | "right"; target: Expression; value: Expression };
  /** `Print #file,`, `Write #file,` or `object.Print`. Each item is followed by its separator. */
  Print: {
    form: "print" | "write";
    file: Expression | null;
    object: Expression | null;
    items: { value: Expression | null; separator: ";" | "," | "" }[];
  };
  /** `mode` is "input", "output", "append", "binary" or "random". */
  Open: { path: Expression; mode: string; file: Expression; recordLength: Expression | null };
  /** `verb` is "close", "input", "line input", "get", "put", "seek", "lock", "unlock", "width" or "name". */
  File: { verb: string; operands: (Expression | null)[] };
  /** Drawing syntax such as `Line (0, 0)-(9, 9)`, which only forms understand. */
  Graphics: object;
}

type Nodes<Fields, Base> = { [Kind in keyof Fields]: { kind: Kind } & Base & Fields[Kind] }[keyof Fields];

/** A statement also knows the line it ends on. */
export interface Span extends Position {
  endLine: number;
}

export type Expression = Nodes<ExpressionFields, Position>;
export type CommonStatement = Nodes<CommonStatementFields, Span>;
export type Vb6Statement = Nodes<Vb6StatementFields, Span>;
export type Statement = CommonStatement | Vb6Statement;

export type ExpressionOf<Kind extends Expression["kind"]> = Extract<Expression, { kind: Kind }>;
export type StatementOf<Kind extends Statement["kind"]> = Extract<Statement, { kind: Kind }>;

export interface Program {
  body: Statement[];
  /** Option Explicit */
  explicit: boolean;
}
