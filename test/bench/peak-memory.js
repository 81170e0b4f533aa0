// Preloaded into a process: prints its peak private memory in KB at exit. The store's mapped files are left out,
// since they are the page cache's.
import { readFileSync } from "node:fs";

let peak = 0;
function sample() {
  peak = Math.max(peak, Number(/RssAnon:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1]));
}
setInterval(sample, 5).unref();
process.on("exit", () => {
  sample();
  console.error(peak);
});
