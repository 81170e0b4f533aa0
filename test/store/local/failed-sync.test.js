// Through the public classes, in a process whose syncs fail while a file named "broken" is in its home.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect } from "chai";
import { before, describe, it } from "mocha";
import { useFreshHome } from "../../support/home.js";
import { usePrograms } from "../../support/programs.js";
import { create, labels, send } from "../../support/queues.js";
import { freshFolder } from "./support.js";

const SHIM = `
  #include <errno.h>
  #include <stdlib.h>
  #include <sys/syscall.h>
  #include <unistd.h>
  int fdatasync(int file) {
    return access(getenv("BROKEN"), F_OK) == 0 ? (errno = EIO, -1) : syscall(SYS_fdatasync, file);
  }`;

describe("a receive whose sync fails", () => {
  const home = useFreshHome();
  const programs = usePrograms();
  let shim;
  before(() => {
    shim = join(freshFolder(), "shim.so");
    execFileSync("cc", ["-shared", "-fPIC", "-x", "c", "-o", shim, "-"], { input: SHIM });
  });

  for (const method of ["Receive", "ReceiveAsync"]) {
    for (const Journal of [0, 1]) {
      it(`gives the message and a warning: ${method}, Journal ${Journal}`, async () => {
        const queue = create("q", { Journal });
        for (const Label of ["first", "second"]) send(queue, { Label, Delivery: 1 });
        const receive = async ({ open }, method) => {
          const reader = open(".\\private$\\q", 1);
          require("node:fs").writeFileSync(process.env.BROKEN, "");
          console.log((await reader[method]()).Label);
          await (async () => reader[method]())().catch((error) => console.log(error.code));
        };
        const LD_PRELOAD = `${process.env.LD_PRELOAD ?? ""} ${shim}`;
        const program = programs.process(receive, method, { LD_PRELOAD, BROKEN: join(home.path, "broken") });
        expect(await program.output()).to.eql(["first", "MQ_ERROR_MESSAGE_STORAGE_FAILED"]);
        expect(program.stderr()).to.include("MQOA_UNCONFIRMED_RECEIVE");
        send(queue, "third");
        expect(labels(queue)).to.eql(["second", "third"]);
      });
    }
  }
});
