import { buffer } from "node:stream/consumers";
import { expect } from "chai";
import { after, afterEach, before, beforeEach, describe, it } from "mocha";
import { MQ_PEEK_ACCESS, MQMSG_DEADLETTER } from "mqoa";
import { Network, until } from "../net/computers.js";
import { launchBrowser, serveConsole } from "./support.js";

describe("the console in Chromium", () => {
  const network = new Network();
  let [browser, billing, site, page, faults] = [];

  before(async function () {
    browser = await launchBrowser();
    if (!browser && process.env.CI === "true") throw new Error("Chromium is not on the PATH or in MQOA_TEST_CHROMIUM.");
    if (!browser) this.skip();
    billing = network.computer("billing");
    site = await serveConsole(billing);
  });
  after(async () => {
    await browser?.close();
    await network.close();
  });

  beforeEach(async () => {
    page = await browser.newPage({ colorScheme: "light" });
    faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (line) => /Content Security|Trusted/.test(line.text()) && faults.push(line.text()));
    page.on("request", (request) => new URL(request.url()).origin === site.origin || faults.push(request.url()));
    await page.goto(site.url);
  });
  afterEach(async () => {
    await page.close();
    expect(faults).to.eql([]);
  });

  const link = (name) => page.getByRole("link", { name, exact: true });
  const button = (name, within = page) => within.getByRole("button", { name, exact: true });
  const dialog = () => page.getByRole("dialog");
  const panel = () => page.getByRole("complementary");
  const shows = (words, within = page) => within.getByText(words).first().waitFor();
  const labels = () => page.locator("td.label a").allTextContents();
  const visit = (queue) => page.goto(`${site.origin}/#${new URLSearchParams({ queue })}`);
  const fill = (name, messages, properties) => {
    billing.create(`private$\\${name}`, properties);
    for (const message of messages) billing.send(`private$\\${name}`, message);
  };
  const confirm = async (action, target) => {
    if (target) await dialog().getByLabel("To").fill(target);
    await button(action, dialog()).click();
    await dialog().waitFor({ state: "detached" });
  };

  it("takes the token out of the address, and asks for it after signing out", async () => {
    await link("system/refused").waitFor();
    expect(page.url()).to.equal(`${site.origin}/`);
    await button("Sign out").click();
    await page.getByLabel("Token").fill("wrong");
    await page.keyboard.press("Enter");
    await shows("That token is not");
    await page.getByLabel("Token").fill(` ${site.url} `);
    await page.keyboard.press("Enter");
    await link("system/refused").waitFor();
  });

  it("follows a queue's depth without being asked, and draws it", async () => {
    fill("live", []);
    const depth = page.getByRole("row", { name: /^live/ }).getByRole("cell").nth(1);
    await shows(/^0$/, depth);
    for (const Label of "abc") billing.send("private$\\live", { Label });
    await shows(/^3$/, depth);
    await until(() => page.locator(".arrived .line").evaluate((line) => line.getBBox().height > 0));
  });

  it("creates a queue, sends to it, changes its settings and deletes it", async () => {
    await button("New queue").click();
    await dialog().getByLabel("Name").fill("a;b");
    await page.keyboard.press("Enter");
    await shows("not allowed", dialog());
    await dialog().getByLabel("Name").fill("Made here");
    await confirm("Create");
    await button("Send a message").click();
    await dialog().getByLabel("Label").fill("größe");
    await dialog().getByLabel("Body").fill("two\nlines");
    await dialog().getByLabel("Sign").check();
    await dialog().getByLabel("Encrypt").check();
    await confirm("Send");
    await link("größe").click();
    for (const words of ["Authenticated: ", "Private: decrypted", "two lines"]) await shows(words, panel());
    const sent = billing.open("private$\\made here", MQ_PEEK_ACCESS).Peek();
    expect(sent).to.include({ Body: "two\nlines", Delivery: 1, IsAuthenticated2: true });
    await button("Close").click();

    await link("Settings").click();
    await page.getByLabel("Quota, in KiB", { exact: true }).fill("64");
    await page.getByLabel("Privacy").selectOption("2");
    await page.getByLabel("Keep received").check();
    await button("Save").click();
    await shows("Saved the settings");
    const { properties } = (await site.call("settings", { queue: "made here" })).body;
    expect(properties).to.include({ quota: 64, journalQuota: -1, journal: true, privLevel: 2 });
    await button("Delete queue").click();
    await confirm("Delete");
    await link("system/refused").waitFor();
    expect(await link("made here").count()).to.equal(0);
  });

  it("pages both ways, jumps to a lookup id, and searches", async () => {
    fill(
      "long",
      Array.from({ length: 120 }, (_, n) => ({ Label: `m${n}`, Body: n % 55 === 0 ? "a Needle" : "hay" })),
    );
    await visit("long");
    for (const [step, first, last] of [
      ["Next", 50, 99],
      ["Last", 70, 119],
      ["Previous", 20, 69],
      ["First", 0, 49],
    ]) {
      await link(step).click();
      await until(async () => (await labels())[0] === `m${first}`);
      expect((await labels()).at(-1)).to.equal(`m${last}`);
    }
    await page.getByLabel("Search messages").fill("needle");
    await page.keyboard.press("Enter");
    await until(async () => String(await labels()) === "m0,m55,m110");
    await page
      .getByLabel("Go to lookup id")
      .fill(billing.open("private$\\long", MQ_PEEK_ACCESS).PeekLastByLookupId().LookupId);
    await page.keyboard.press("Enter");
    await shows("m119", panel());
  });

  it("moves, copies and deletes the chosen messages and no others", async () => {
    fill(
      "source",
      [..."abcd"].map((Label) => ({ Label })),
    );
    fill("target", []);
    await visit("source");
    for (const [row, action, target, outcome] of [
      ["b", "Move", "target", "Moved 1"],
      ["c", "Copy", "target", "Copied 1"],
      ["a", "Delete", "", "Deleted 1"],
    ]) {
      await page
        .getByRole("row")
        .filter({ has: link(row) })
        .getByRole("checkbox")
        .check();
      await button(action).click();
      await confirm(action, target);
      await shows(outcome);
    }
    await until(async () => String(await labels()) === "c,d");
    expect((await billing.receive("private$\\target", 2)).map(({ Label }) => Label)).to.eql(["b", "c"]);
  });

  it("deletes all matches of a search beyond the page, or everything", async () => {
    fill(
      "mixed",
      Array.from({ length: 130 }, (_, n) => ({ Label: n % 2 ? "odd" : "even" })),
    );
    await page.goto(`${site.origin}/#queue=mixed&search=odd`);
    await page.getByLabel("Select this page").check();
    await button("Select all matches").click();
    await button("Delete").click();
    await confirm("Delete");
    await shows("No message matches");
    expect(billing.count("private$\\mixed")).to.equal(65);
    await button("Delete all").click();
    await confirm("Delete");
    expect(billing.count("private$\\mixed")).to.equal(0);
  });

  it("gives the reasons for refused messages and dead letters, and resends them", async () => {
    fill("strict", [{ Label: "plain" }], { transactional: true });
    fill("slow", [{ Label: "late", MaxTimeToReceive: 1, Journal: MQMSG_DEADLETTER }]);
    await link("Refused 1").click();
    await shows("The queue is transactional and the message is not");
    await shows("For strict");
    await link("plain").click();
    await button("Resend", panel()).click();
    await confirm("Resend");
    await shows("There are no messages here");
    expect(billing.count("private$\\strict")).to.equal(1);
    await link("Dead letters 1").click();
    await shows("MaxTimeToReceive ran out");
  });

  it("pauses and resumes an outgoing queue", async () => {
    billing.manager.administration(".").setConnected(false);
    const name = "DIRECT=TCP:127.0.0.9\\private$\\far";
    billing.open(name, 2);
    await link(name).click();
    await button("Pause").click();
    await shows("paused");
    await button("Resume").click();
    await shows("disconnected");
  });

  it("shows markup in names, labels and bodies as text, and a binary body as hex", async () => {
    const markup = "<img src=x onerror=alert(1)><b id=injected>&amp";
    const bytes = Buffer.from([0, 1, 0xfe, 0x41, 0xff]);
    fill(
      markup,
      [
        { Label: markup, Body: `</pre>${markup}` },
        { Label: "bytes", Body: bytes },
      ],
      { Label: markup },
    );
    await link(`private/${markup}`).click();
    await link(markup).click();
    expect(await panel().locator("pre").textContent()).to.equal(`</pre>${markup}`);
    expect(await page.locator("#injected, main img").count()).to.equal(0);
    await link("bytes").click();
    await shows("00 01 fe 41 ff", panel());
    const [download] = await Promise.all([page.waitForEvent("download"), button("Download").click()]);
    expect(await buffer(await download.createReadStream())).to.eql(bytes);
  });

  it("works by keyboard alone", async () => {
    fill("keys", [{ Label: "first" }, { Label: "second" }]);
    const { keyboard } = page;
    const focused = () => page.evaluate(() => document.activeElement.textContent);
    const tabTo = (words) => until(async () => (await focused()) === words || void (await keyboard.press("Tab")));
    await link("keys").waitFor();
    await keyboard.press("/");
    await keyboard.type("keys");
    await link("system/refused").waitFor({ state: "detached" });
    await tabTo("keys");
    await keyboard.press("Enter");
    await link("first").waitFor();
    await tabTo("first");
    await keyboard.press("ArrowDown");
    await keyboard.press("Enter");
    await shows("Not signed", panel());
    await keyboard.press("Escape");
    await panel().waitFor({ state: "detached" });
    expect(await focused()).to.equal("second");
    await keyboard.press("Enter");
    await shows("Not signed", panel());
    await tabTo("Delete");
    await keyboard.press("Enter");
    await until(async () => (await focused()) === "Cancel");
    await tabTo("Delete");
    await keyboard.press("Enter");
    await until(async () => String(await labels()) === "first");
  });

  it("follows the system's theme until it is switched", async () => {
    const isDark = () => page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)) < 128);
    expect(await isDark()).to.equal(false);
    await page.emulateMedia({ colorScheme: "dark" });
    expect(await isDark()).to.equal(true);
    await button("Switch theme").click();
    await page.reload();
    expect(await isDark()).to.equal(false);
  });
});
