// Reads a store that was written once and kept, both through the product and by docs/file-format.md alone.
import { cpSync, readFileSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { expect } from "chai";
import { describe, it } from "mocha";
import { MQ_DENY_NONE, MQ_RECEIVE_ACCESS, MSMQQueueInfo } from "mqoa";
import { checkStore } from "../../../dist/store/local/check.js";
import { openLocalStore } from "../../../dist/store/local/open.js";
import { BAND_SPAN } from "../../../dist/store/store.js";
import { useFreshHome } from "../../support/home.js";
import { apply, entries, put, takeFirst, texts } from "../contract/support.js";
import { freshFolder, logFiles } from "./support.js";

const FIXTURE = join(import.meta.dirname, "fixtures/format-1");

function crc32c(bytes) {
  let crc = ~0;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0x82f63b78 : 0);
  }
  return ~crc >>> 0;
}

function framesOf(file) {
  const [base, epoch] = basename(file)
    .split(/[-.]/, 2)
    .map((hex) => BigInt(`0x${hex}`));
  const bytes = readFileSync(file);
  const frames = [];
  for (let at = 0; at + 48 <= bytes.length && bytes[at + 12] !== 0; ) {
    const place = Buffer.from(new BigUint64Array([base + BigInt(at), epoch]).buffer);
    const summed = Buffer.concat([place, Buffer.alloc(4), bytes.subarray(at + 4, at + 48)]);
    const payload = bytes.subarray(at + 48, at + 48 + bytes.readUInt32LE(at + 8));
    expect([bytes.readUInt32LE(at), bytes.readUInt32LE(at + 4)]).to.eql([crc32c(summed), crc32c(payload)]);
    frames.push({ kind: bytes[at + 12], text: payload.toString() });
    at += 48 + Math.ceil(payload.length / 8) * 8;
  }
  return frames;
}

describe("the local store's file format", () => {
  for (const checkpoint of ["with", "without"]) {
    it(`opens a store of version 1, ${checkpoint} its checkpoint`, () => {
      const folder = freshFolder();
      cpSync(FIXTURE, folder, { recursive: true });
      if (checkpoint === "without") rmSync(join(folder, "checkpoint"));
      expect(checkStore(folder)).to.eql({ entries: 4, damage: [] });

      const store = openLocalStore(folder);
      expect(texts(store)).to.eql(["urgent", "aborted", "claimed"]);
      const [urgent, aborted, claimed] = entries(store);
      expect(urgent).to.include({ key: BAND_SPAN + 3, expiresAt: 4102444800000, durable: true, state: "free" });
      expect(aborted).to.include({ key: 3 * BAND_SPAN + 1, expiresAt: Infinity, aborts: 1, state: "free" });
      expect(store.adoptOrphans(10)).to.eql([{ ...claimed, state: "claimed", doomed: true }]);
      expect(String(takeFirst(store, "remove", 8).bytes)).to.equal("x".repeat(1500));
      expect(store.rows("t").map(({ key, value }) => [key, value])).to.eql([["größe", '"kept"']]);
      expect(store.reserve("ordinal", 1)).to.equal(1001);
      store.close();
    });
  }

  describe("through the public classes", () => {
    const home = useFreshHome({ MQOA_COMPUTER_NAME: "kept", MQOA_STORE: "local" });

    function receiveFrom(PathName) {
      const info = Object.assign(new MSMQQueueInfo(), { PathName });
      return [info, info.Open(MQ_RECEIVE_ACCESS, MQ_DENY_NONE).Receive({ ReceiveTimeout: 0 })];
    }

    it("opens a home of version 1, with its queues and messages", () => {
      cpSync(join(import.meta.dirname, "fixtures/home-1"), home.path, { recursive: true });
      const [orders, order] = receiveFrom(".\\private$\\orders");
      expect(orders).to.include({ Label: "Orders", Journal: 1 });
      expect(order).to.include({ Body: "Grüße, 世界", Label: "größer ≥", Priority: 6, Delivery: 1, AppSpecific: -42 });
      expect([order.CorrelationId, order.Extension].map(String)).to.eql(["twenty bytes exactly", "extension"]);
      expect(order.ResponseQueueInfo.FormatName).to.equal("DIRECT=OS:kept\\private$\\replies");

      const [ledger, entry] = receiveFrom("kept\\ledger");
      expect(ledger).to.include({ Label: "Ledger", IsTransactional2: true });
      expect(ledger.FormatName).to.match(/^PUBLIC=/);
      expect(entry).to.include({ Body: 12.5, IsFirstInTransaction2: true, IsLastInTransaction2: true });
    });
  });

  it("is what the documentation says, in the kept store and in a new one", () => {
    expect(crc32c(Buffer.from("123456789"))).to.equal(0xe3069283);
    expect(
      logFiles(FIXTURE)
        .flatMap(framesOf)
        .map(({ kind }) => kind),
    ).to.include.members([1, 2, 3, 4, 5, 6, 7, 8]);

    const folder = freshFolder();
    const store = openLocalStore(folder);
    const written = [0, 1, 7, 8, 9, 100, 5001, 70_003].map((length) => "abcdefghijk".repeat(7000).slice(0, length));
    apply(store, ...written.map((text) => put(text)));
    store.close();
    const puts = logFiles(folder)
      .flatMap(framesOf)
      .filter(({ kind }) => kind === 1);
    expect(puts.map(({ text }) => text)).to.eql(written);
  });
});
