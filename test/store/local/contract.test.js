import { describe } from "mocha";
import { storeContract } from "../contract.js";
import { freshFolder } from "./support.js";

describe("the local store", () => {
  storeContract({ fresh: freshFolder, opener: new URL("opener.js", import.meta.url) });
});

describe("the local store with tiny segments", () => {
  storeContract({ fresh: freshFolder, opener: new URL("small-opener.js", import.meta.url) });
});
