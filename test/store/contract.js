import { afterEach, beforeEach, describe } from "mocha";
import { batchContract } from "./contract/batches.js";
import { entryContract } from "./contract/entries.js";
import { modelContract } from "./contract/model.js";
import { ownerContract } from "./contract/owners.js";
import { startOwner } from "./contract/support.js";
import { waitingContract } from "./contract/waiting.js";

/**
 * The tests that every Store passes.
 *
 * @param {object} subject
 * @param {() => string | Promise<string>} subject.fresh gives the location of a new, empty store
 * @param {URL} subject.opener a module whose default export opens a location as a new owner: `(location) => Store`
 * @param {number} [subject.modelRuns] how many random histories to compare with the model
 */
export function storeContract({ fresh, opener, modelRuns = 40 }) {
  describe("the Store contract", () => {
    let open;
    let location;
    const cleanUps = [];

    const site = {
      /** The first owner of this test's store. */
      store: null,
      /** Another owner in this thread. */
      open() {
        const store = open(location);
        cleanUps.push(() => store.close());
        return store;
      },
      /** Another owner in a "process" or a "thread". */
      async start(where) {
        const owner = await startOwner(where, opener, location);
        cleanUps.push(() => owner.kill());
        return owner;
      },
      /** Ends every owner and moves to a new, empty store. */
      async renew() {
        await cleanUp();
        location = await fresh();
        site.store = site.open();
      },
    };

    async function cleanUp() {
      for (const end of cleanUps.splice(0)) await end();
    }

    beforeEach(async () => {
      open = (await import(opener)).default;
      await site.renew();
    });
    afterEach(cleanUp);

    entryContract(site);
    batchContract(site);
    ownerContract(site);
    waitingContract(site);
    modelContract(site, modelRuns);
  });
}
