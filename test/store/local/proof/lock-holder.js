// node lock-holder.js FOLDER: stops itself in the middle of a commit, with the store's lock held.
import { writeSync } from "node:fs";
import { openLocalStore } from "../../../../dist/store/local/open.js";
import { batch, put } from "../../contract/support.js";

let armed = false;
const store = openLocalStore(process.argv[2], {
  intercept(call) {
    if (!armed || call !== "write") return 0;
    armed = false;
    writeSync(1, "holding");
    process.kill(process.pid, "SIGSTOP");
    return 0;
  },
});
armed = true;
store.commit(batch([put("holder's")], { durable: true }));
