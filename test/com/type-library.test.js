import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { before, describe, it } from "mocha";
import * as mq from "mqoa";
import { TYPE_LIBRARY } from "../../dist/com/type-library.js";
import { useFreshHome } from "../support/home.js";

const TESTS = join(import.meta.dirname, "..");
const REFERENCE = join(TESTS, "../../shared/reference");
const exported = { ...mq };

function descriptorOf(object, name) {
  if (object === null) return undefined;
  return Object.getOwnPropertyDescriptor(object, name) ?? descriptorOf(Object.getPrototypeOf(object), name);
}

describe("the type library", () => {
  it("is implemented member for member", () => {
    for (const [name, { properties, methods }] of Object.entries(TYPE_LIBRARY)) {
      const object = mq.CreateObject(`MSMQ.${name}`);
      expect(object).to.be.instanceOf(exported[name]);
      for (const property of Object.keys(properties))
        expect(descriptorOf(object, property), `${name}.${property}`).to.have.any.keys("get", "set");
      for (const method of Object.keys(methods)) expect(object[method], `${name}.${method}`).to.be.a("function");
    }
  });
});

describe("against the reference data (skipped where it is absent)", () => {
  useFreshHome();
  const read = (file) => readFileSync(join(REFERENCE, file), "utf8");
  before(function () {
    if (!existsSync(REFERENCE)) this.skip();
  });

  it("has every constant, alone and in its enum", () => {
    for (const [name, members] of Object.entries(JSON.parse(read("constants.json")))) {
      expect(exported[name], name).to.include(members);
      expect(exported).to.include(members);
    }
  });

  it("has every property with its access and default, and E_NOTIMPL only where Windows has it", () => {
    for (const [name, { progId, properties }] of Object.entries(JSON.parse(read("object-model.json")).classes)) {
      for (const [property, { access, notImplemented, ...facts }] of Object.entries(properties)) {
        const object = mq.CreateObject(progId);
        const { get, set } = descriptorOf(object, property) ?? {};
        expect(`${get ? "r" : ""}${set ? "w" : ""}`, `${name}.${property}`).to.equal(access);
        let [value, code] = [];
        try {
          value = object[property];
        } catch (error) {
          code = error.code;
        }
        expect(code === "E_NOTIMPL", `${name}.${property}`).to.equal(notImplemented === true);
        if ("default" in facts) expect(value, `${name}.${property}`).to.equal(facts.default);
      }
    }
  });

  it("has every method with its parameter names", () => {
    for (const [name, { methods }] of Object.entries(JSON.parse(read("object-model.json")).classes)) {
      for (const [method, { params }] of Object.entries(methods)) {
        expect(TYPE_LIBRARY[name].methods[method].slice(1), `${name}.${method}`).to.eql(
          params.map((each) => each.name),
        );
      }
    }
  });

  it("has a test that cites each rule", () => {
    const files = readdirSync(TESTS, { recursive: true }).filter(
      (file) => file.endsWith(".test.js") && !file.includes("node_modules"),
    );
    const titles = files.flatMap(
      (file) => readFileSync(join(TESTS, file), "utf8").match(/\b(?:it|describe)\(\s*["`'].*/g) ?? [],
    );
    const cited = new Set(titles.join().match(/\b[A-Z]+-\d+\b/g));
    const rules = [...read("behaviour.md").matchAll(/^(?:- \*\*|\| )([A-Z]+-\d+)/gm)].map(([, id]) => id);
    expect(rules.length).to.be.above(200);
    expect(rules.filter((id) => !cited.has(id))).to.eql([]);
  });
});
