// mqoa run beside Wine's cscript, beside the same sends from JavaScript, and beside an empty Node.
import { execFileSync, spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { report, scratch, seconds, sideBySide, skipped } from "./harness.js";

const MQOA = fileURLToPath(new URL("../../dist/cli/bin.js", import.meta.url));
const LIBRARY = new URL("../../dist/index.js", import.meta.url).href;
const folder = scratch();
const wineSettings = { WINEPREFIX: join(folder, "wine"), WINEDEBUG: "-all", WINEDLLOVERRIDES: "mscoree,mshtml=" };

function execute(program, args, env) {
  const options = {
    cwd: folder,
    env: { ...process.env, ...env },
    encoding: "utf8",
    stdio: ["ignore", "pipe", "ignore"],
  };
  return execFileSync(program, args, options).trim();
}

function file(name, text) {
  writeFileSync(join(folder, name), text);
  return name;
}

let homes = 0;
const node = (...args) => execute(process.execPath, args, { MQOA_HOME: join(folder, `home-${homes++}`) });
const mqoa = (script) => node(MQOA, "run", script);
const wine = (script) => execute("wine", ["cscript", "//nologo", script], wineSettings);

const LOOPS = {
  "500,000 rounds of calls, string functions and Dictionary writes": `
    Function Tag(ByVal prefix, number)
      Tag = UCase(Left(prefix, 3)) & "-" & CStr(number Mod 1000)
    End Function
    Dim seen, i, key, total
    Set seen = CreateObject("Scripting.Dictionary")
    For i = 1 To 500000
      key = Tag("order", i)
      seen(key) = i
      total = total + Len(key) + InStr(key, "-") + Len(Mid(key, 2))
    Next
    WScript.Echo seen.Count & " " & total`,
  "A sieve of 1,000,000 in an array": `
    Dim composite(1000000), i, j, primes
    For i = 2 To 1000000
      If Not composite(i) Then
        primes = primes + 1
        For j = i + i To 1000000 Step i
          composite(j) = True
        Next
      End If
    Next
    WScript.Echo CStr(primes)`,
};

async function loops() {
  const hasWine = !spawnSync("wine", ["--version"]).error;
  if (hasWine) wine(file("warm.vbs", "x = 1"));
  for (const [index, [work, source]] of Object.entries(LOOPS).entries()) {
    const script = file("loop.vbs", source);
    const outputs = new Set();
    const timed = (run) => () => seconds(() => outputs.add(run(script)));
    const times = await sideBySide({ ours: timed(mqoa), ...(hasWine && { wine: timed(wine) }) }, 3);
    if (outputs.size > 1) throw new Error(`The hosts disagree: ${[...outputs].join(" / ")}`);
    const peer = hasWine && { peer: "Wine's cscript", peerFigure: 60 / times.wine, atLeast: index === 0 ? 10 : 2 };
    report({ work: `${work}, whole process`, unit: " runs/min", ours: 60 / times.ours, ...peer });
  }
  if (hasWine) spawnSync("wineserver", ["--wait"], { env: { ...process.env, ...wineSettings } });
  else skipped("Script loops beside Wine's cscript", "wine is not installed");
}

async function sends() {
  const count = 200_000;
  const script = file(
    "send.vbs",
    `Set info = CreateObject("MSMQ.MSMQQueueInfo") : info.PathName = ".\\private$\\q" : info.Create
    Set queue = info.Open(2, 0) : Set message = CreateObject("MSMQ.MSMQMessage") : body = String(128, "x")
    start = Timer
    For i = 1 To ${count}
      message.Label = "Order " & i : message.Body = body : message.Send queue
    Next
    WScript.Echo Timer - start`,
  );
  const program = file(
    "send.mjs",
    `import { MSMQMessage, MSMQQueueInfo } from ${JSON.stringify(LIBRARY)};
    const info = new MSMQQueueInfo(); info.PathName = ".\\\\private$\\\\q"; info.Create();
    const queue = info.Open(2, 0), message = new MSMQMessage(), body = "x".repeat(128), start = performance.now();
    for (let i = 1; i <= ${count}; i++) {
      message.Label = "Order " + i; message.Body = body; message.Send(queue);
    }
    console.log((performance.now() - start) / 1000);`,
  );
  const rates = await sideBySide({ ours: () => count / mqoa(script), peer: () => count / node(program) });
  report({
    work: "A VBScript's express sends",
    unit: "/s",
    ours: rates.ours,
    peer: "TypeScript",
    peerFigure: rates.peer,
    atLeast: 0.5,
  });
}

const lines = (count, line) => Array.from({ length: count }, (_, n) => line(n)).join("\n");

/** Each with its usual size, and the script for any size. */
const GROWING = [
  [
    "lines of VBScript",
    2000,
    (size) =>
      file(
        "grow.vbs",
        lines(size, (n) => `v${n} = Len("a" & ${n}) + total`),
      ),
  ],
  [
    "lines of JScript",
    2000,
    (size) =>
      file(
        "grow.js",
        lines(size, (n) => `function f${n}() {} f${n}();`),
      ),
  ],
  [
    "rows added by ReDim Preserve, & and Dictionary",
    20_000,
    (size) =>
      file(
        "grow.vbs",
        `Dim table() : Set seen = CreateObject("Scripting.Dictionary")
        For i = 0 To ${size} : ReDim Preserve table(3, i) : text = text & i : seen(i) = i : seen.Key(i) = "k" & i : Next`,
      ),
  ],
  [
    "files written to one folder",
    500,
    (size) =>
      file(
        "grow.vbs",
        `Set fso = CreateObject("Scripting.FileSystemObject") : Set folder = fso.CreateFolder(fso.GetTempName)
        For i = 1 To ${size} : folder.CreateTextFile(i).Write i : Next`,
      ),
  ],
];

async function growth() {
  for (const [things, size, scriptOf] of GROWING) {
    const timed = (count) => () => {
      const script = scriptOf(count);
      return seconds(() => mqoa(script));
    };
    const { large, usual } = await sideBySide({ large: timed(10 * size), usual: timed(size) }, 3);
    const work = `${(10 * size).toLocaleString("en-US")} ${things}, whole process`;
    report({ work, unit: " s", ours: large, peer: "A tenth of them", peerFigure: usual, atMost: 10 });
  }
}

async function start() {
  const [script, empty] = [file("one.vbs", 'WScript.Echo "hello"'), file("empty.js", "")];
  const times = await sideBySide(
    { ours: () => seconds(() => mqoa(script)), node: () => seconds(() => node(empty)) },
    21,
  );
  report({
    work: "A one-line script, beyond an empty Node",
    unit: " ms",
    ours: (times.ours - times.node) * 1000,
    atMost: 80,
  });
}

await loops();
await sends();
await growth();
await start();
