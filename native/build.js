// node native/build.js [install|prebuild|cmake|sanitize]: builds the addon, against the running Node's own headers
// where it has them. Run it through npm, which puts node-gyp and cmake-js on the path.
import { spawnSync } from "node:child_process";
import { cpSync, existsSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const root = dirname(import.meta.dirname);
const prebuilt = join(root, `prebuilds/${process.platform}-${process.arch}/mqoa.node`);
const nodePrefix = dirname(dirname(process.execPath));
if (existsSync(join(nodePrefix, "include/node/node_api.h"))) process.env.npm_config_nodedir ||= nodePrefix;

function run(command, ...args) {
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: "inherit" });
  if (status === 0) return;
  console.error(`mqoa's native addon was not built: ${error?.message ?? `${command} failed`}.`);
  console.error("That needs Python 3, make and a C++17 compiler (Debian or Ubuntu: apt-get install python3 make g++).");
  process.exit(1);
}

function cmake(out, ...options) {
  const headers = dirname(createRequire(import.meta.url).resolve("node-addon-api"));
  run("cmake-js", "compile", "-d", "native", "-O", out, `--CDNODE_ADDON_API_DIR=${headers}`, ...options);
}

/** Tried in another process, since an addon for another system can crash the one that loads it. */
function prebuiltLoads() {
  return spawnSync(process.execPath, ["--require", prebuilt, "--eval", "0"]).status === 0;
}

const ways = {
  install() {
    // In a checkout, the prebuilt addon may be older than the source.
    const isPacked = !existsSync(join(root, "lib"));
    if (!isPacked || !prebuiltLoads()) run("node-gyp", "rebuild");
  },
  /** Brings the addon up to date, and puts it where a tarball carries it. */
  prebuild() {
    run("node-gyp", existsSync(join(root, "build/Makefile")) ? "build" : "rebuild");
    rmSync(prebuilt, { force: true });
    cpSync(join(root, "build/Release/mqoa.node"), prebuilt);
  },
  cmake: () => cmake("build/cmake"),
  sanitize: () => cmake("build/sanitize", "--CDMQOA_SANITIZE=ON"),
};

// Elsewhere the install still succeeds, so that a project can be edited and type-checked there.
if (process.platform === "linux") ways[process.argv[2] ?? "install"]();
else console.warn(`mqoa's queues need Linux. Its native addon is not built on ${process.platform}.`);
