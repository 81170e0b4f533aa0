import { setTimeout } from "node:timers/promises";
import { inspect } from "node:util";
import { expect } from "chai";
import { describe, it } from "mocha";
import { PASSWORD } from "../../support/postgres.js";
import { apply, batch, eventually, guard, MIB, put, Q, set, takeFirst, texts } from "../contract/support.js";
import { succeeds, thrownBy, usePostgres } from "./site.js";

const UNAVAILABLE = "MQ_ERROR_SERVICE_NOT_AVAILABLE";

describe("opening PostgreSQL", () => {
  const site = usePostgres();
  const refusal = (url) => thrownBy(() => site.open(url));

  describe("the schema", () => {
    it("is made once when many hosts start together", async () => {
      const owners = await Promise.all([1, 2, 3, 4, 5].map(() => site.start()));
      await Promise.all(owners.map((owner) => owner.call("commit", batch([put("a")]))));
      expect(site.open().usage().count).to.equal(5);
      expect(await site.cluster.query(`select version from ${site.schema}.mqoa_migrations`)).to.eql([{ version: 1 }]);
    });

    it("is mqoa for the store and mqoa_directory for the directory, unless the URL names another", () => {
      const names = [];
      for (const url of [site.cluster.base(), `${site.cluster.base()}?schema=user`]) {
        for (const role of ["store", "directory"]) {
          const store = site.open(url, role);
          expect(store.commit(batch([set("k", "1")], { guards: [guard("k", 0)] }))).to.equal("committed");
          names.push(/\(schema (\w+)\)/.exec(store.location)[1]);
        }
      }
      expect(names).to.eql(["mqoa", "mqoa_directory", "user", "user_directory"]);
    });

    it("is refused if it is newer", async () => {
      site.open().close();
      await site.cluster.query(`insert into ${site.schema}.mqoa_migrations values (99)`);
      expect(refusal(site.url).message).to.match(/version 99.*up to 1; upgrade mqoa/);
    });

    it("needs no rights beyond owning it, whatever the role's settings", async () => {
      await site.cluster.query(`create role modest login password 'p@/ #';
        alter role modest set default_transaction_isolation = serializable;
        alter role modest set bytea_output = escape;
        alter role modest set extra_float_digits = -5`);
      const url = site.url.replace(`mqoa:${PASSWORD}`, `modest:${encodeURIComponent("p@/ #")}`);
      expect(refusal(url).message).to.contain("permission denied for database");
      await site.cluster.query(`create schema ${site.schema} authorization modest`);
      const store = site.open(url);
      store.commit(batch([put("a\\", { expiresAt: 4_102_444_800_123 })], { durable: true }));
      store.tidy();
      expect(takeFirst(store, "remove")).to.deep.include({ bytes: Buffer.from("a\\"), expiresAt: 4_102_444_800_123 });
    });

    it("is refused in a database that cannot hold every name", async () => {
      await site.cluster.query("create database latin encoding 'LATIN1' template template0");
      expect(refusal(site.url.replace("/postgres?", "/latin?")).message).to.contain("LATIN1, not UTF8");
    });
  });

  it("refuses a session that another client has used, as a transaction pooler hands out", () => {
    expect(refusal(`${site.url}&options=-c%20mqoa.schema%3Dother`).message).to.contain("use session pooling");
  });

  it("works whatever defaults its sessions are given", async () => {
    const defaults = "-c array_nulls=off -c idle_in_transaction_session_timeout=200";
    const store = site.open(`${site.url}&options=${encodeURIComponent(defaults)}`);
    apply(store, put("a"), put("b", { expiresAt: 4e12 }));
    await store.snapshot(async (view) => {
      await setTimeout(400);
      expect(view.scan(Q, 0, 2).map(({ expiresAt }) => expiresAt)).to.eql([Infinity, 4e12]);
    });
  });

  describe("the password", () => {
    it("is not in the location, and not in any error", async () => {
      const at = `127.0.0.1:${site.cluster.port}`;
      const inQuery = site.open(`postgres://mqoa@${at}/postgres?password=${PASSWORD}`);
      expect(inspect([site.open(), inQuery], { depth: 9, showHidden: true }))
        .to.contain(at)
        .and.not.contain("s3cret");
      await site.proxy.command("refuse");
      for (const [url, cause] of [
        [`postgres://mqoa:s3cret-wrong@${at}/postgres`, "password authentication failed"],
        [`postgres://mqoa:${PASSWORD}@${at}/missing`, "does not exist"],
        [site.proxied, "cannot be used"],
        [`${site.url}&sslmode=verify-full`, "does not support SSL"],
        [`${site.url}&sslrootcert=${site.cluster.folder}/missing`, "ENOENT"],
        [`${site.url};drop`, "needs a schema"],
        [`${site.url}&reconnect_timeout=soon`, "reconnect_timeout"],
        [`postgres://mqoa:s3cret@${at}9999/postgres`, "URL"],
        ...["1/s3cret", "1?s3cret", "1#s3cret", "a@s3cret/b"].map((odd) => [
          `postgres://mqoa:${odd}@${at}/x`,
          "Percent-encode",
        ]),
        ["postgres://mqoa:s3cret/postgres", "is not of the form"],
      ]) {
        const errors = [
          refusal(url),
          thrownBy(() => site.open(url.replace("reconnect_", "connect_"), "directory").rows("t")),
        ];
        expect(errors.map(({ code }) => code)).to.eql([UNAVAILABLE, "MQ_ERROR_NO_DS"]);
        expect(errors[0].message).to.contain(cause);
        expect(inspect(errors, { showHidden: true })).not.to.contain("s3cret");
      }
    });
  });

  describe("as a directory", () => {
    it("does not connect until it is used", async () => {
      const directory = site.open(site.proxied, "directory");
      expect(await site.proxy.command("count")).to.equal(0);
      expect(directory.rows("t")).to.eql([]);
    });

    for (const fault of ["refuse", "silence"]) {
      it(`fails without waiting while the server is away (${fault}), and recovers by itself`, async () => {
        const url = `${site.proxied}&connect_timeout=1.5`;
        const [early, late] = [site.open(url, "directory"), site.open(url, "directory")];
        apply(early, set("k", "1"));
        await site.proxy.command(fault);
        const ask = (directory) => expect(thrownBy(() => directory.rows("t")).code).to.equal("MQ_ERROR_NO_DS");
        for (const directory of [early, late]) {
          ask(directory);
          const start = performance.now();
          for (let i = 0; i < 20; i++) ask(directory);
          expect(performance.now() - start).to.be.below(1500);
        }
        await site.proxy.command("heal");
        for (const directory of [early, late]) {
          await eventually(() => succeeds(() => directory.rows("t")));
          expect(directory.row("t", "k").value).to.equal("1");
        }
      });
    }

    it("hears of rows that are set, even while it was away", async () => {
      const [directory, other] = [site.open(site.proxied, "directory"), site.open(site.url, "directory")];
      apply(other, set("theirs", "1"));
      expect([directory.mayHaveRows("t", "a"), directory.mayHaveRows("t", "b")]).to.eql([false, false]);
      apply(other, set("a1", "1"));
      await eventually(() => directory.mayHaveRows("t", "a"));
      expect(directory.mayHaveRows("t", "b")).to.equal(false);
      await site.proxy.command("refuse");
      apply(other, set("b1", "1"));
      await site.proxy.command("heal");
      await eventually(() => directory.mayHaveRows("t", "b"));
    });

    it("rides out a cut connection", async () => {
      const directory = site.open(site.proxied, "directory");
      apply(directory, set("k", "1"));
      await site.proxy.command("cut");
      expect(directory.row("t", "k").value).to.equal("1");
    });
  });

  describe("round trips", () => {
    /** Leaves out the heartbeats, of which there can be one a second. */
    async function expectRoundTrips(most, work) {
      const start = performance.now();
      await site.proxy.command("count");
      await work();
      const counted = await site.proxy.command("count");
      expect(counted).to.be.at.most(most + Math.ceil((performance.now() - start) / 1000));
    }

    it("are one for a commit, little more for each of a run of removals, and shared by calls in flight", async () => {
      const store = site.open(site.proxied);
      const send = batch([put("a", { durable: true })], { guards: [guard("k", 0)], durable: true });
      const times = (work) => Promise.all(Array.from({ length: 100 }, work));
      await expectRoundTrips(100, () => times(() => store.commit(send)));
      await expectRoundTrips(112, () => times(() => takeFirst(store, "remove")));
      await expectRoundTrips(1, () => times(() => store.commitAsync(send)));
      // The third is a read ahead, which no caller waits for.
      await expectRoundTrips(3, () => times(() => store.takeAsync(Q, "after", 0, "remove", guard("k", 0))));
      expect(texts(store)).to.eql([]);
    });

    it("are none for housekeeping and for waiting again", async () => {
      const store = site.open(site.proxied);
      await expectRoundTrips(3, () => {
        for (let i = 0; i < 20; i++) {
          expect([store.nextExpiry(), store.adoptOrphans(10), store.mayHaveRows("t")]).to.eql([Infinity, [], false]);
          store.wait(Q, store.token(Q), 5);
        }
      });
    });
  });

  describe("a failed commit", () => {
    it("says why, changes nothing, and keeps the owner's claims", async () => {
      const store = site.open();
      apply(store, put("a"));
      takeFirst(store, "claim");
      await site.cluster.query(`create function public.full_disk() returns trigger language plpgsql
        as $$ begin raise 'no space left' using errcode = 'disk_full'; end $$;
        create trigger no_room before insert on ${site.schema}.entries execute function public.full_disk()`);
      const error = thrownBy(() => apply(store, put("b"), set("k", "1")));
      expect(error.code).to.equal("MQ_ERROR_INSUFFICIENT_RESOURCES");
      expect(error.message).to.contain("no space left");
      expect([texts(store), store.rows("t"), store.adoptOrphans(10)]).to.eql([["a"], [], []]);
    });

    it("leaves an entry that could not be removed in its place", async () => {
      const store = site.open();
      apply(store, put("a"), put("b"));
      await site.cluster.query(`create function public.fail() returns trigger language plpgsql as $$ begin raise 'no'; end $$;
        create trigger no_delete before delete on ${site.schema}.entries execute function public.fail()`);
      expect(thrownBy(() => takeFirst(store, "remove")).code).to.equal("MQ_ERROR_MESSAGE_STORAGE_FAILED");
      expect(String(takeFirst(store, "claim").bytes)).to.equal("a");
    });

    it("is refused at once past 512 MiB", () => {
      const operations = new Array(33).fill(put(Buffer.alloc(16 * MIB)));
      expect(thrownBy(() => apply(site.open(), ...operations)).message).to.contain("at most 512 MiB");
    });
  });
});
