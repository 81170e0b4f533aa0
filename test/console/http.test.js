import { execFileSync, spawnSync } from "node:child_process";
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { get as getSecurely } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { expect } from "chai";
import { after, afterEach, before, describe, it } from "mocha";
import { MQ_RECEIVE_ACCESS, MQ_SEND_ACCESS, MSMQMessage } from "mqoa";
import { currentManager } from "../../dist/com/home.js";
import { Census } from "../../dist/console/census.js";
import { Health } from "../../dist/console/health.js";
import { probeStore } from "../../dist/console/probe.js";
import { MSMQError } from "../../dist/model/errors.js";
import { newCredential } from "../../dist/security/certificate.js";
import { MQOA, Network, until } from "../net/computers.js";
import { useFreshHome } from "../support/home.js";
import { clusterOrSkip } from "../support/postgres.js";
import { create, send } from "../support/queues.js";
import { serveConsole } from "./support.js";

const METRICS_TOKEN = "a-token-for-the-scraper";
const bearer = (token) => ({ authorization: `Bearer ${token}` });

async function ask({ port }, path, headers = {}, body = undefined) {
  const method = body === undefined ? "GET" : "POST";
  const [response] = await once(
    request({ host: "127.0.0.1", port, path, method, headers, agent: false }).end(body),
    "response",
  );
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

describe("the console's port", () => {
  const network = new Network();
  let billing;
  let site;
  before(async () => {
    billing = network.computer("billing", { MQOA_METRICS_TOKEN: METRICS_TOKEN });
    billing.create("private$\\orders");
    billing.send("private$\\orders", { Label: "kept" });
    site = await serveConsole(billing, "--console-host", "queues.example");
  });
  after(() => network.close());
  const metrics = async () => (await ask(site, "/metrics", bearer(METRICS_TOKEN))).body;

  it("takes calls only with the console's token, and shows metrics with either token", async () => {
    for (const token of ["", "wrong", `${site.token}x`, METRICS_TOKEN]) {
      expect((await site.call("deleteQueue", { queue: "orders" }, token)).status).to.equal(401);
    }
    expect((await ask(site, `/metrics?token=${site.token}`)).status).to.equal(401);
    expect((await ask(site, "/metrics", bearer(site.token))).status).to.equal(200);
    expect((await site.call("queue", { queue: "orders" })).body.count).to.equal(1);
  });

  it("refuses other host names and other sites' pages, even with the token", async () => {
    const status = async (headers) =>
      (await ask(site, "/api/status", { ...bearer(site.token), ...headers }, "{}")).status;
    for (const host of ["rebound.example", "127.0.0.1.example", "localhost.example:1881", "[x"]) {
      expect(await status({ host }), host).to.equal(403);
    }
    for (const origin of ["https://other.example", "null", "http://127.0.0.1:1", `http://localhost:${site.port}`]) {
      expect(await status({ origin }), origin).to.equal(403);
    }
    for (const host of ["localhost:9000", "[::1]:1881", "BILLING", "queues.example"]) {
      expect(await status({ host, origin: `http://${host}` }), host).to.equal(200);
    }
    expect(await status({ origin: "https://queues.example" })).to.equal(200);
  });

  it("serves its own four files under a strict policy, and no others", async () => {
    for (const path of ["/", "/app.js", "/app.css", "/icon.svg"]) {
      const { status, headers } = await ask(site, path);
      expect(status).to.equal(200);
      expect(headers["content-security-policy"])
        .to.match(/^default-src 'none';/)
        .and.not.match(/unsafe|\*/);
    }
    for (const path of ["/../start.js", "/%2e%2e/start.js", "/api/status"])
      expect((await ask(site, path)).status).to.equal(404);
  });

  it("names the fault in a bad call, and changes nothing", async () => {
    const removal = { action: "remove", queue: "orders", target: null };
    for (const [name, input, fault] of [
      ["handle", removal, /selection/],
      ["handle", { ...removal, selection: {} }, /selection/],
      ["handle", { ...removal, action: "move", selection: { allMatching: "" } }, /Name a queue to move to/],
      ["update", { queue: "orders", changes: { quota: "1" } }, /changes.quota/],
      ["message", { queue: "orders", lookupId: "x" }, /LookupId/],
      ["queue", { queue: "missing" }, /not found/],
      ["queue", { queue: "outgoing://nowhere/q" }, /not found/],
      ["constructor", {}, /no such call/],
    ]) {
      expect((await site.call(name, input)).body.error).to.match(fault);
    }
    expect((await site.call("handle", { ...removal, selection: { lookupIds: [] } })).body.done).to.equal(0);
    expect((await ask(site, "/api/status", bearer(site.token), "{")).status).to.equal(400);
    expect((await ask(site, "/api/send", { ...bearer(site.token), "content-length": 1e9 }, "")).status).to.equal(413);
    expect(billing.count("private$\\orders")).to.equal(1);
  });

  it("has metrics for every queue, with zero for an empty one and none for a deleted one", async () => {
    const info = billing.create("private$\\{idle} x=1");
    expect((await metrics()).split("\n")).to.include.members([
      'mqoa_queue_messages{queue="orders",kind="private"} 1',
      'mqoa_queue_messages{queue="private/{idle} x=1",kind="private"} 0',
      'mqoa_queue_oldest_message_age_seconds{queue="system/deadletter",kind="system"} 0',
      "mqoa_store_up 1",
    ]);
    billing.run(() => info.Delete());
    expect(await metrics())
      .to.include("process_cpu_seconds_total")
      .and.not.include("idle");
  });

  it("counts the traffic of a queue that stays empty", async () => {
    billing.create("private$\\busy");
    const queue = billing.open("private$\\busy", MQ_RECEIVE_ACCESS);
    const [sending, message] = [billing.open("private$\\busy", MQ_SEND_ACCESS), new MSMQMessage()];
    message.Body = Buffer.alloc(1000);
    // Enough for parts of the log to retire before the service has read them.
    for (let count = 0; count < 30_000; count++) {
      message.Send(sending);
      queue.Receive();
    }
    expect(await metrics()).to.include('mqoa_queue_arrivals_total{queue="busy",kind="private"} 30000\n');
    const { points } = await until(async () => {
      const { body } = await site.call("queue", { queue: "busy" });
      return body.points.some(({ left }) => left > 0) && body.points.at(-1).depth === 0 && body;
    });
    expect(points.some(({ arrived }) => arrived > 0)).to.equal(true);
  });

  it("pages and sorts a long list, and shows a new queue at once", async () => {
    for (let number = 100; number < 220; number++) billing.create(`private$\\many${number}`);
    billing.send("private$\\many177");
    await site.call("create", { name: "Many220", isPrivate: true, transactional: false, label: "" });
    const list = async (request) =>
      (await site.call("queues", { filter: "MANY", sort: "Name", page: 1, ...request })).body;
    const last = await list({ page: 99 });
    expect([last.found, last.page, last.queues.length, last.queues.at(-1).Name]).to.eql([121, 3, 21, "many220"]);
    expect((await list({ sort: "MessageCount" })).queues[0].Name).to.equal("many177");
  });
});

describe("the console's list of queues", () => {
  useFreshHome();

  it("has a queue that was created while the last list was being made", async () => {
    send(create("old"), "a");
    const census = new Census(currentManager());
    const earlier = census.fresh();
    create("new");
    census.forget();
    const [, queues] = await Promise.all([earlier, census.recent()]);
    expect(queues.map(({ Name }) => Name)).to.include("new");
  });
});

describe("starting the console", () => {
  const network = new Network();
  afterEach(() => network.close());

  it("keeps a chosen token out of the log, refuses a short one, and stops on SIGTERM", async () => {
    const token = "chosen-by-the-operator";
    const computer = network.computer("billing", { MQOA_CONSOLE_TOKEN: token });
    const site = await serveConsole(computer);
    expect((await site.call("status", {}, token)).body.computer).to.equal("billing");
    expect(await site.kill("SIGTERM")).to.equal(0);
    expect(JSON.stringify(computer.log)).to.not.include(token);
    const env = { ...computer.environment, MQOA_CONSOLE_TOKEN: "short" };
    const args = [MQOA, ..."serve --tcp-port off --http-port off --console-port 0".split(" ")];
    expect(spawnSync(process.execPath, args, { env, encoding: "utf8" }).stderr).to.match(
      /MQOA_CONSOLE_TOKEN must be 16/,
    );
  });

  it("speaks HTTPS when it is given an address and a certificate", async () => {
    const computer = network.computer("billing");
    const { privateKey, certificate } = newCredential("billing", "P-256");
    const [cert, key] = ["cert.pem", "key.pem"].map((name) => join(computer.home, name));
    writeFileSync(cert, new X509Certificate(certificate.der).toString());
    writeFileSync(key, privateKey.export({ type: "pkcs8", format: "pem" }));
    const site = await serveConsole(computer, "--console-listen", "127.0.0.2", "--tls-cert", cert, "--tls-key", key);
    expect(site.origin).to.equal(`https://127.0.0.2:${site.port}`);
    const [response] = await once(getSecurely(`${site.origin}/health`, { rejectUnauthorized: false }), "response");
    expect(await text(response)).to.equal('{"status":"ok"}');
  });

  it("names the files that are not a certificate and its key", () => {
    const { home, environment: env } = network.computer("billing");
    writeFileSync(join(home, "cert.der"), newCredential("billing", "P-256").certificate.der);
    const options = "--tcp-port off --http-port off --console-port 0 --console-listen 127.0.0.1";
    const args = [MQOA, "serve", ...`${options} --tls-cert cert.der --tls-key cert.der`.split(" ")];
    const { status, stderr } = spawnSync(process.execPath, args, { env, cwd: home, encoding: "utf8" });
    expect(status).to.equal(1);
    expect(stderr).to.include(
      '--tls-cert "cert.der" and --tls-key "cert.der" must be a certificate and its key, in PEM',
    );
  });

  it("says that its port is taken", async () => {
    const { port } = await serveConsole(network.computer("billing"));
    const args = [MQOA, ..."serve --tcp-port off --http-port off --console-port".split(" "), port];
    const env = network.computer("other").environment;
    const { status, stderr } = spawnSync(process.execPath, args, { env, encoding: "utf8" });
    expect(status).to.equal(1);
    expect(stderr).to.match(/^mqoa: Cannot listen .* Choose another port with --console-port.\n$/);
  });

  it("does not follow --listen", async () => {
    const site = await serveConsole(network.computer("billing"), "--listen", "127.0.0.2");
    expect(site.origin).to.equal(`http://127.0.0.1:${site.port}`);
    expect((await ask(site, "/")).status).to.equal(200);
  });
});

describe("the health check", () => {
  const network = new Network();
  afterEach(() => network.close());

  it("gives a store's error, and writes once for many askers", async () => {
    let writes = 0;
    const commitAsync = () =>
      Promise.reject(new MSMQError("MQ_ERROR_MESSAGE_STORAGE_FAILED", `Write ${++writes} failed.`));
    const health = new Health(() => probeStore({ commitAsync }, null));
    const failing = { status: "failing", code: "MQ_ERROR_MESSAGE_STORAGE_FAILED", reason: "Write 1 failed." };
    expect(await Promise.all([health.check(), health.check()])).to.eql([failing, failing]);
  });

  it("fails while the service waits for its database, and the console carries on when it is back", async function () {
    const cluster = await clusterOrSkip(this);
    network.atClose(cluster.remove);
    const site = await serveConsole(
      network.computer("billing", { MQOA_STORE: `${cluster.fresh()}&reconnect_timeout=600` }),
    );
    await site.call("create", { name: "orders", isPrivate: true, transactional: true, label: "" });
    await site.call("send", { queue: "orders", message: { Label: "kept" } });
    await cluster.stop("fast");
    // By then the service's own thread has made a call, and is blocked in it.
    await setTimeout(2500);
    expect(await ask(site, "/health")).to.include({
      status: 503,
      body: '{"status":"failing","code":"MQ_ERROR_IO_TIMEOUT"}',
    });
    await cluster.start();
    await until(async () => (await ask(site, "/health")).status === 200);
    const { body } = await site.call("messages", { queue: "orders", backwards: false, search: "" });
    expect(body.messages.map(({ Label }) => Label)).to.eql(["kept"]);
    expect((await ask(site, "/metrics", bearer(site.token))).body).to.include(
      'messages{queue="orders",kind="private"} 1',
    );
  });

  it("fails while the disk is full, with the reason only for a token (needs root)", async function () {
    const computer = network.computer("billing");
    if (spawnSync("mount", ["-t", "tmpfs", "-o", "size=32m", "tmpfs", computer.home]).status !== 0) this.skip();
    network.atClose(() => execFileSync("umount", ["--lazy", computer.home]));
    computer.create("private$\\orders");
    const site = await serveConsole(computer);
    expect(await ask(site, "/health")).to.include({ status: 200, body: '{"status":"ok"}' });
    const filler = join(computer.home, "filler");
    expect(() => writeFileSync(filler, Buffer.alloc(2 ** 25))).to.throw(/ENOSPC/);
    expect(() => {
      for (;;) computer.send("private$\\orders", { Body: Buffer.alloc(1000) });
    }).to.throw(/disk/);

    await until(async () => (await ask(site, "/health")).status === 503);
    expect(JSON.parse((await ask(site, "/health")).body)).to.eql({
      status: "failing",
      code: "MQ_ERROR_INSUFFICIENT_RESOURCES",
    });
    expect((await ask(site, "/health", bearer(site.token))).body).to.match(/disk/);
    expect((await ask(site, "/metrics", bearer(site.token))).body).to.include("mqoa_store_up 0");
    rmSync(filler);
    await until(async () => (await ask(site, "/health")).status === 200);
  });
});
