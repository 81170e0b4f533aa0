import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

let root;

/** A new, empty folder that is removed at exit. */
export function freshFolder() {
  if (!root) {
    root = mkdtempSync(join(tmpdir(), "mqoa-store-"));
    process.on("exit", () => rmSync(root, { recursive: true, force: true }));
  }
  return mkdtempSync(join(root, "store-"));
}
