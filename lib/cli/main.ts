#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command } from "commander";
import { messageOf, printable } from "../model/errors.js";
import { registerTools } from "./commands/index.js";
import { registerPeer } from "./commands/peer.js";
import { registerRemote } from "./commands/remote.js";
import { tellMisuse } from "./exit.js";
import { registerPort } from "./port.js";
import { registerRun } from "./run.js";
import { registerServe } from "./serve.js";

const { version, description } = createRequire(import.meta.url)("../../package.json");
const program = new Command("mqoa").description(description).version(version).enablePositionalOptions();
program.configureOutput({ outputError: (text) => tellMisuse(text, process.argv.includes("--json")) });

// Every command pays for what these modules import, so each one loads its work with import() inside its action.
registerTools(program);
registerRun(program);
registerPort(program);
registerServe(program);
registerPeer(program);
registerRemote(program);

try {
  await program.parseAsync();
} catch (error) {
  console.error(`mqoa: ${messageOf(error).replace(/[^\n]+/g, printable)}`);
  process.exitCode = 1;
}
