/// <reference path="../../typings/addon.d.ts" preserve="true" />
import { createRequire } from "node:module";
import { MSMQError, messageOf } from "../model/errors.js";

const PLATFORM = `${process.platform}-${process.arch}`;
const PLACES = ["../../build/Release/mqoa.node", `../../prebuilds/${PLATFORM}/mqoa.node`];

let loaded: MqoaNative.Addon | undefined;

/** The C++ addon, loaded on first use. MQOA_ADDON names another build of it, such as the sanitized one. */
export function addon(): MqoaNative.Addon {
  loaded ??= load(process.env.MQOA_ADDON ? [process.env.MQOA_ADDON] : PLACES);
  return loaded;
}

function load(places: readonly string[]): MqoaNative.Addon {
  const require = createRequire(import.meta.url);
  const failures = [];
  for (const place of places) {
    try {
      return require(place);
    } catch (error) {
      failures.push(`  ${messageOf(error).split("\n")[0]}`);
    }
  }
  throw new MSMQError(
    "MQ_ERROR_SERVICE_NOT_AVAILABLE",
    [
      `mqoa's native addon did not load on ${PLATFORM} with Node ${process.version}:`,
      ...failures,
      "It needs Linux. To build it, install Python 3, make and a C++17 compiler (on Debian or Ubuntu:",
      "apt-get install python3 make g++), then run: npm rebuild mqoa --ignore-scripts=false",
    ].join("\n"),
  );
}
