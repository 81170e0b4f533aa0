// export and import.
import { existsSync, statSync } from "node:fs";
import { isatty } from "node:tty";
import { currentManager } from "../../com/home.js";
import { openStore } from "../../manager/manager.js";
import { quote } from "../../model/errors.js";
import { isPostgresUrl, loadSettings } from "../../platform/settings.js";
import { exportStore } from "../archive/export.js";
import { framesIn, type Summary } from "../archive/format.js";
import { importStore } from "../archive/import.js";
import { writeWhole } from "../archive/whole-file.js";
import type { Common } from "../commands/define.js";
import { tell, withContext } from "../exit.js";
import { chunksOf, inputName } from "../input.js";
import { counted, say, syncIfFile, write } from "../output.js";
import { confirm, stopSignal, withProgress } from "../terminal.js";

function contents({ Computer, QueueCount, MessageCount }: Summary): string {
  return `${counted(QueueCount, "queue")} and ${counted(MessageCount, "message")} of ${Computer}`;
}

export async function exportFile(file: string, options: Common): Promise<void> {
  if (file === "-" && isatty(1)) throw new Error("An export is not for a terminal. Name a file, or use a pipe.");
  if (file !== "-" && existsSync(file)) {
    if (!statSync(file).isFile()) throw new Error(`${quote(file)} is not a file. For a pipe or a device, export to -.`);
    await confirm(options, `replace the file ${quote(file)}`);
  }
  const { store, settings } = currentManager();
  const signal = stopSignal();
  const run = (append: (bytes: Buffer) => unknown): Promise<Summary> =>
    withProgress((progress) =>
      exportStore(store, append, (done, total) => {
        if (signal.aborted) throw new Error("The export was stopped.");
        progress(done, total);
      }),
    );
  const failed = (error: unknown): never => {
    throw withContext(error, (cause) => `Nothing was exported to ${quote(file)}. ${cause}`);
  };
  const summary = await (file === "-" ? run(write) : writeWhole(file, run).catch(failed));
  if (summary.PrivateMessageCount > 0) {
    tell(`Private bodies stay encrypted. Keep a copy of ${settings.keysFolder} too, apart from the export.`);
  }
  if (file === "-") syncIfFile();
  else await say(options, summary, `Exported ${contents(summary)}.`);
}

export async function importFile(file: string, options: Common): Promise<void> {
  const settings = loadSettings();
  const store = openStore(settings);
  try {
    const { summary, isRepeat } = await withProgress((progress) =>
      importStore(store, framesIn(chunksOf(file)), progress),
    );
    if (summary.PrivateMessageCount > 0) {
      tell(`Private bodies can be read once the files of the old keys folder are in ${settings.keysFolder}.`);
    }
    if (summary.HasDirectory && isPostgresUrl(settings.directory)) {
      tell(
        "The export's lists, peers and certificates are in its own directory, which only MQOA_DIRECTORY=local uses.",
      );
    }
    const sentence = isRepeat
      ? "This export was imported before. Nothing was changed."
      : `Imported ${contents(summary)}.`;
    await say(options, { ...summary, Imported: !isRepeat }, sentence);
  } catch (error) {
    throw withContext(error, (cause) => `${inputName(file)} was not imported. ${cause.replace(inputName(file), "It")}`);
  } finally {
    store.close();
  }
}
