// The translator's own speed, and that of what it writes.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "../../dist/script/parser/parse.js";
import { compile } from "../script/port/support.js";
import { MQOA } from "../script/support.js";
import { rate, report, scratch, seconds, sideBySide } from "./harness.js";

const folder = scratch();
const node = (...args) => execFileSync(process.execPath, args, { cwd: folder });

const LINES = 20_000;
const procedure = (n) => `Function Price${n}(quantity, note)
  Dim total
  total = quantity * ${n} ' before tax
  If total > 5 Then note = note & total
  Price${n} = total
End Function

Dim result${n}
result${n} = Price${n}(2, "order")
WScript.Echo result${n}
`;
const long = Array.from({ length: LINES / 10 }, (_, n) => procedure(n)).join("");
writeFileSync(join(folder, "long.vbs"), long);
const translating = await sideBySide(
  {
    parse: () => rate(LINES, () => parse(long)),
    port: () => rate(LINES, () => node(MQOA, "port", "long.vbs", "--out", "long", "--force")),
  },
  3,
);
report({ work: "Parse a 20,000-line script", unit: " lines/s", ours: translating.parse, atLeast: 100_000 });
report({ work: "Port a 20,000-line script", unit: " lines/s", ours: translating.port, atLeast: 2000 });

writeFileSync(
  join(folder, "loop.vbs"),
  `Function Tag(n): Tag = "k" & (n Mod 1000): End Function
Set counts = CreateObject("Scripting.Dictionary")
For i = 1 To 2000000
  counts(UCase(Left(Tag(i), 3))) = i
Next
WScript.Echo counts.Count`,
);
node(MQOA, "port", "loop.vbs", "--out", "loop");
compile(join(folder, "loop"));
const running = await sideBySide({
  ported: () => seconds(() => node("loop/loop.js")),
  script: () => seconds(() => node(MQOA, "run", "loop.vbs")),
});
report({
  work: "A ported loop of 2,000,000 rounds",
  unit: " s",
  ours: running.ported,
  peer: "mqoa run",
  peerFigure: running.script,
  atMost: 1,
});
