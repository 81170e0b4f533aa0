import { spawnSync } from "node:child_process";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { describe, it } from "mocha";
import { MQ_PEEK_ACCESS, MQ_RECEIVE_ACCESS, setQueueSecurity } from "mqoa";
import { printTicket } from "../../../dist/net/remote/tickets.js";
import { removeUser } from "../../../dist/net/remote/users.js";
import { MQOA } from "../computers.js";
import { failsWith, NOW, ORDERS, useSite } from "./support.js";

const DEAD_LETTERS = "DIRECT=OS:billing\\SYSTEM$;DEADLETTER";

describe("who may read another computer's queue", () => {
  const start = useSite();

  it("tells at Open that the queue, the login or the computer is missing (OPEN-4)", async () => {
    const site = await start();
    failsWith("MQ_ERROR_QUEUE_NOT_FOUND", () => site.open(MQ_PEEK_ACCESS, `${ORDERS}2`));
    failsWith("MQ_ERROR_REMOTE_MACHINE_NOT_AVAILABLE", () =>
      site.open(MQ_PEEK_ACCESS, "DIRECT=OS:stranger\\private$\\q"),
    )
      .and.has.property("message")
      .that.matches(/mqoa remote login/);
    await site.service.kill("SIGTERM");
    site.logIn();
    failsWith("MQ_ERROR_REMOTE_MACHINE_NOT_AVAILABLE", () => site.open())
      .and.has.property("message")
      .that.matches(/--remote-port/);
  });

  it("applies the queue's permissions to the user who logged in (OPEN-4, SEC-5)", async () => {
    const site = await start();
    site.put("a");
    const sid = site.logIn({ name: "nobody", rights: 0 });
    failsWith("MQ_ERROR_ACCESS_DENIED", () => site.open(MQ_PEEK_ACCESS))
      .and.has.property("message")
      .that.includes(sid);
    site.logIn({ name: "watcher", rights: 0x2 });
    failsWith("MQ_ERROR_ACCESS_DENIED", () => site.open(MQ_RECEIVE_ACCESS));
    failsWith("MQ_ERROR_ACCESS_DENIED", () => site.open(MQ_PEEK_ACCESS, DEAD_LETTERS));
    const queue = site.open(MQ_PEEK_ACCESS);
    for (const work of [() => queue.Receive(NOW), () => queue.Purge()]) failsWith("MQ_ERROR_ACCESS_DENIED", work);
    expect(queue.Peek(NOW).Label).to.equal("a");
    site.logIn({ name: "operator", administrator: true });
    expect(site.open(MQ_PEEK_ACCESS, DEAD_LETTERS).Peek(NOW)).to.equal(null);
  });

  for (const end of ["billing", "desk", "neither"]) {
    it(`goes by anonymous users' rights when ${end} is in workgroup mode, or not (MODE-6)`, async () => {
      const site = await start({ [end]: { MQOA_DIRECTORY: "none" } });
      site.logIn({ name: "nobody", rights: 0 });
      failsWith("MQ_ERROR_ACCESS_DENIED", () => site.open());
      site.billing.run(() =>
        setQueueSecurity(".\\private$\\orders", { entries: [{ type: "allow", sid: "AN", rights: 0x3 }] }),
      );
      if (end === "neither") failsWith("MQ_ERROR_ACCESS_DENIED", () => site.open());
      else expect(site.open().Receive(NOW)).to.equal(null);
    });
  }

  it("refuses a wrong secret, and tells no secret to a computer with another key", async () => {
    const site = await start();
    site.logIn({ fingerprint: Buffer.alloc(32).toString("base64") });
    failsWith("MQ_ERROR_ACCESS_DENIED", () => site.open())
      .and.has.property("message")
      .that.matches(/does not have the key/);
    site.logIn({ secret: "guess" });
    failsWith("MQ_ERROR_ACCESS_DENIED", () => site.open())
      .and.has.property("message")
      .that.matches(/does not accept the ticket/);
    await site.billing.logged(/ticket is not valid/);
  });

  it("cuts off a user who is removed", async () => {
    const site = await start();
    const queue = site.open();
    removeUser(site.billing.manager, "Reports");
    failsWith("MQ_ERROR_REMOTE_MACHINE_NOT_AVAILABLE", () => queue.Receive({ ReceiveTimeout: 30_000 }));
    failsWith("MQ_ERROR_ACCESS_DENIED", () => site.open());
  });

  describe("mqoa remote", () => {
    const mqoa = (computer, args, input) =>
      spawnSync(process.execPath, [MQOA, ...args.split(" ")], { env: computer.environment, input, encoding: "utf8" });

    it("sets up two computers in a few commands", async () => {
      const site = await start();
      const { billing } = site;
      const office = site.network.computer("office");
      await billing.spawn(
        MQOA,
        ..."serve --tcp-port off --http-port off --console-port off --remote-port 0".split(" "),
      );
      const address = `127.0.0.1:${billing.log.at(-1).partPorts.remote}`;
      site.put("a", "b");
      const ticket = mqoa(billing, "remote add-user App --receive orders").stdout;
      expect(mqoa(office, `remote login --address ${address}`, ticket).stdout).to.include("billing as app");
      expect(office.open(ORDERS, MQ_RECEIVE_ACCESS).Receive(NOW).Label).to.equal("a");

      const saved = join(office.manager.settings.keysFolder, "logins/billing.ticket");
      expect(statSync(saved).mode & 0o077).to.equal(0);
      const container = site.network.computer("container", { MQOA_TICKETS: readFileSync(saved, "utf8") });
      expect(container.open(ORDERS, MQ_PEEK_ACCESS).Peek(NOW).Label).to.equal("b");
      expect(JSON.parse(mqoa(office, "remote logins --json").stdout)).to.include({ User: "app", Address: address });
      expect(mqoa(billing, "remote users").stdout).to.match(/^app\tS-1-5-21-.*\nreports\t/);
      expect(mqoa(office, "remote logout BILLING").status).to.equal(0);
      failsWith("MQ_ERROR_REMOTE_MACHINE_NOT_AVAILABLE", () => office.open(ORDERS, MQ_PEEK_ACCESS));
    });

    it("reads a ticket as people save it, and keeps a working one when given a bad one", async () => {
      const site = await start();
      const text = printTicket(site.ticket);
      const file = join(site.desk.home, "ticket");
      for (const saved of [Buffer.from(`\ufeff${text}\r\n`, "utf16le"), `\ufeff${text.replace(/.{60}/g, "$&\r\n ")}`]) {
        writeFileSync(file, saved);
        expect(mqoa(site.desk, `remote login ${file}`).status).to.equal(0);
      }
      expect(mqoa(site.desk, "remote login", text.slice(0, -9)).stderr).to.match(/no whole ticket in standard input/);
      expect(mqoa(site.desk, "remote login", printTicket({ ...site.ticket, secret: "x" })).stderr).to.match(
        /not accept/,
      );
      expect(mqoa(site.billing, "remote add-user reports --receive ordres").stderr).to.match(/not found/);
      expect(site.open().Peek(NOW)).to.equal(null);
    });
  });
});
