import { after, before, describe } from "mocha";
import { clusterOrSkip } from "../../support/postgres.js";
import { storeContract } from "../contract.js";

describe("the PostgreSQL store", () => {
  let cluster;
  before(async function () {
    cluster = await clusterOrSkip(this);
  });
  after(() => cluster?.remove());

  storeContract({ fresh: () => cluster.fresh(), opener: new URL("opener.js", import.meta.url), modelRuns: 4 });
});
