import type { Statement } from "./ast.js";

/** The blocks directly inside a statement that share its scope. */
export function innerBlocks(statement: Statement): Statement[][] {
  switch (statement.kind) {
    case "If":
      return [...statement.branches.map((branch) => branch.body), statement.otherwise ?? []];
    case "Select":
      return statement.cases.map((clause) => clause.body);
    case "For":
    case "ForEach":
    case "Do":
    case "While":
    case "With":
      return [statement.body];
    default:
      return [];
  }
}

/** The statements of a block and of the blocks within it, but not those of procedures. */
export function allStatements(body: readonly Statement[], found: Statement[] = []): Statement[] {
  for (const statement of body) {
    found.push(statement);
    for (const block of innerBlocks(statement)) allStatements(block, found);
  }
  return found;
}
