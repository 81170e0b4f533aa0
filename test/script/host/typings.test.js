import { spawnSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect } from "chai";
import { describe, it } from "mocha";
import { folderWith } from "../support.js";

const PROJECT = fileURLToPath(new URL("../../../", import.meta.url));

describe("mqoa/globals", () => {
  it("lets TypeScript check a JScript file", () => {
    const cwd = folderWith({
      "script.js": `/// <reference types="mqoa/globals" />
        var info = new ActiveXObject("MSMQ.MSMQQueueInfo");
        info.PathName = WScript.Arguments(0) + WScript.Arguments.Named("suffix");
        WScript.Echo(CreateObject("scripting.dictionary").Count, new Enumerator(WScript.Arguments).item().length);
        info.Opne(1, 0);`,
    });
    mkdirSync(join(cwd, "node_modules"));
    symlinkSync(PROJECT, join(cwd, "node_modules/mqoa"));
    const types = ["--typeRoots", join(PROJECT, "node_modules/@types"), "--types", "node"];
    const options = [
      "--noEmit",
      "--allowJs",
      "--checkJs",
      "--strict",
      "--module",
      "nodenext",
      "--lib",
      "esnext",
      ...types,
    ];
    const { stdout } = spawnSync(join(PROJECT, "node_modules/.bin/tsc"), [...options, "script.js"], {
      cwd,
      encoding: "utf8",
    });
    expect(stdout.match(/(script\.js|globals\.d\.ts)\(.*/g)).to.have.lengthOf(1, stdout);
    expect(stdout).to.include("'Opne' does not exist on type 'MSMQQueueInfo'");
  });
});
