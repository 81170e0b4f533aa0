import { readFileSync } from "node:fs";
import { expect } from "chai";
import { describe, it } from "mocha";
import { ported } from "./support.js";

describe("docs/porting.md", () => {
  it("shows what the translator writes", () => {
    const page = readFileSync(new URL("../../../docs/porting.md", import.meta.url), "utf8");
    const [script, scriptOutput, vb6, vb6Output] = page.match(/(?<=^```(?:vb|ts)\n).*?(?=^```)/gms);
    const { code } = ported(["drain.vbs", "Listener.cls"], { "drain.vbs": script, "Listener.cls": vb6 });
    expect(code("drain")).to.equal(scriptOutput);
    expect(code("Listener")).to.equal(vb6Output);
  });
});
