// node native/build.js [gyp|cmake|sanitize]: builds the addon, against the running Node's own headers where it has them.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const root = dirname(import.meta.dirname);
const nodePrefix = dirname(dirname(process.execPath));
if (existsSync(join(nodePrefix, "include/node/node_api.h"))) process.env.npm_config_nodedir ||= nodePrefix;

function cmake(out, ...options) {
  const headers = dirname(createRequire(import.meta.url).resolve("node-addon-api"));
  return ["cmake-js", "compile", "-d", "native", "-O", out, `--CDNODE_ADDON_API_DIR=${headers}`, ...options];
}

const commands = {
  gyp: () => ["node-gyp", "rebuild"],
  cmake: () => cmake("build/cmake"),
  sanitize: () => cmake("build/sanitize", "--CDMQOA_SANITIZE=ON"),
};

const way = process.argv[2] ?? "gyp";
const prebuilt = join(root, `prebuilds/${process.platform}-${process.arch}/mqoa.node`);
const prebuiltLoads = () => existsSync(prebuilt) && spawnSync(process.execPath, [prebuilt]).status === 0;

if (way !== "gyp" || !prebuiltLoads()) {
  const [command, ...args] = commands[way]();
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: "inherit" });
  if (error) console.error(`Could not run ${command}: ${error.message}. Run this script through npm.`);
  process.exitCode = status ?? 1;
}
