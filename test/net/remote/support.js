import { join } from "node:path";
import { expect } from "chai";
import { afterEach, beforeEach } from "mocha";
import { MQ_RECEIVE_ACCESS, MSMQCoordinatedTransactionDispenser } from "mqoa";
import { Logins } from "../../../dist/net/remote/tickets.js";
import { addUser } from "../../../dist/net/remote/users.js";
import { MQSEC_QUEUE_GENERIC_READ } from "../../../dist/security/permissions.js";
import { Network } from "../computers.js";
import { startProxy } from "./proxy.js";

export const ORDERS = "DIRECT=OS:billing\\private$\\orders";
export const NOW = { ReceiveTimeout: 0 };

export const coordinated = () => new MSMQCoordinatedTransactionDispenser().BeginTransaction();

export function failsWith(code, work) {
  return expect(work).to.throw().that.includes({ code });
}

/** A "billing" computer with a queue "orders" and a service, and a "desk" that has a login to it. */
export class Site {
  network = new Network();

  async start({ transactional = false, limits = {}, proxied = false, billing = {}, desk = {} } = {}) {
    this.billing = this.network.computer("billing", billing);
    this.desk = this.network.computer("desk", desk);
    this.transactional = transactional;
    this.info = this.billing.create("private$\\orders", { transactional });
    await this.serve(limits);
    if (proxied) {
      this.proxy = await startProxy(this.port);
      this.network.atClose(this.proxy.stop);
    }
    this.logIn();
    return this;
  }

  async serve(limits = {}) {
    const script = join(import.meta.dirname, "service.js");
    this.service = await this.billing.spawn(script, String(this.port ?? 0), JSON.stringify(limits));
    this.port = this.billing.log.findLast(({ partPorts }) => partPorts).partPorts.remote;
  }

  /** Gives the desk a ticket as a user with these rights on "orders". `changes` are made to the ticket. */
  logIn({ name = "reports", rights = MQSEC_QUEUE_GENERIC_READ, administrator, ...changes } = {}) {
    const grants = rights ? [{ queue: { form: "path", text: ".\\private$\\orders" }, rights }] : [];
    const { sid, ticket } = addUser(this.billing.manager, { name, administrator, grants });
    this.ticket = { ...ticket, address: `127.0.0.1:${this.proxy?.port ?? this.port}`, ...changes };
    new Logins(this.desk.manager.settings).save(this.ticket);
    return sid;
  }

  put(...labels) {
    for (const Label of labels) this.send({ Label, Body: Label });
  }

  send(properties) {
    return this.billing.send("private$\\orders", properties, this.transactional ? 3 : 0);
  }

  open(access = MQ_RECEIVE_ACCESS, name = ORDERS) {
    return this.desk.open(name, access);
  }

  get count() {
    return this.billing.count("private$\\orders");
  }

  /** Receives on billing itself, waiting for messages that are locked. */
  async drain(count) {
    return (await this.billing.receive("private$\\orders", count)).map(({ Label }) => Label);
  }
}

/** Gives a function that starts a site, which is cleared away after the test. */
export function useSite() {
  let site;
  beforeEach(() => {
    site = new Site();
  });
  afterEach(() => site.network.close());
  return (options) => site.start(options);
}
