import { join } from "node:path";
import { lookupIdOf } from "../../manager/lookup-id.js";
import { printable } from "../../model/errors.js";
import { isPostgresUrl, loadSettings } from "../../platform/settings.js";
import { checkStore, salvageStore } from "../../store/local/check.js";
import type { Common } from "../commands/define.js";
import { EXIT } from "../exit.js";
import { counted, say, write } from "../output.js";
import { confirm } from "../terminal.js";

export async function check(options: Common & { salvage?: boolean }): Promise<void> {
  const settings = loadSettings();
  if (isPostgresUrl(settings.store)) throw new Error("This is for the local store. For PostgreSQL, use pg_amcheck.");
  const folder = join(settings.home, "store");
  let { entries, damage } = checkStore(folder);
  const Salvaged = options.salvage === true && damage.length > 0;
  if (Salvaged) {
    await confirm(options, "give up what is damaged; messages may be lost, and some that were received may come back");
    ({ entries, damage } = salvageStore(folder));
  }
  const Damage = damage.map(({ file, offset, problem, entry }) => ({
    File: file,
    Offset: offset,
    Problem: problem,
    LookupId: entry && lookupIdOf(entry.key),
  }));
  if (!options.json)
    await write(Damage.map((each) => `${printable(each.File)}, at byte ${each.Offset}: ${each.Problem}\n`).join(""));
  const whole = counted(entries ?? 0, "message");
  let sentence = Salvaged ? `Salvaged the store, which now holds ${whole}.` : `The store is whole, and holds ${whole}.`;
  if (Damage.length > 0 && !Salvaged) {
    process.exitCode = EXIT.failure;
    sentence = 'The store is damaged. Import a backup into a new home, or run "mqoa check --salvage".';
  }
  await say(options, { MessageCount: entries, Damage, Salvaged }, sentence);
}
