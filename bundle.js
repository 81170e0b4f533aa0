// Runs after tsc. Node takes longer to load a hundred small modules than a short script takes to run, so everything
// that "mqoa" or a script imports is joined into a few files. Each of those modules stays importable, as a re-export.
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { relative, resolve } from "node:path";
import { build, rolldown } from "rolldown";

const DIST = resolve(import.meta.dirname, "dist");
const external = (id) => !id.startsWith(".") && !id.startsWith("/");

async function importedBy(entry) {
  const modules = [];
  const graph = await rolldown({
    input: entry,
    external,
    plugins: [{ moduleParsed: ({ id }) => void modules.push(id) }],
  });
  await graph.generate();
  return modules.sort();
}

const entry = resolve(DIST, "index.js");
// A module goes to the first of these files whose entry imports it, so "mqoa/vb" loads no parser or compiler.
const CHUNKS = { core: "index.js", "vb-runtime": "script/vb.js", "script-host": "script/host/run.js" };
const chunkOf = new Map();
for (const [name, root] of Object.entries(CHUNKS)) {
  for (const id of await importedBy(resolve(DIST, root))) if (!chunkOf.has(id)) chunkOf.set(id, name);
}
const modules = new Set([entry, ...chunkOf.keys()]);

await build({
  input: Object.fromEntries([...modules].map((id) => [relative(DIST, id).slice(0, -".js".length), id])),
  external,
  platform: "node",
  preserveEntrySignatures: "allow-extension",
  checks: { pluginTimings: false },
  plugins: [
    {
      name: "keep-each-module's-url",
      transform: (code, id) =>
        code.replaceAll("import.meta.url", `new URL(${JSON.stringify(relative(DIST, id))}, import.meta.url)`),
    },
  ],
  output: {
    dir: DIST,
    chunkFileNames: "[name].js",
    comments: false,
    minifyInternalExports: false,
    codeSplitting: {
      groups: Object.keys(CHUNKS).map((name) => ({ name, test: (id) => id !== entry && chunkOf.get(id) === name })),
    },
  },
});

// The console's page.
const source = (name) => resolve(import.meta.dirname, "lib/console/browser", name);
const built = (name) => resolve(DIST, "console/browser", name);
await build({
  input: source("app.tsx"),
  tsconfig: source("tsconfig.json"),
  checks: { pluginTimings: false },
  output: {
    file: built("app.js"),
    minify: true,
    postBanner: `/* Includes Preact.\n${readFileSync(resolve(import.meta.dirname, "node_modules/preact/LICENSE"))}*/`,
  },
});
const styles = ["base", "controls", "layout", "data"].map((name) => readFileSync(source(`styles/${name}.css`)));
writeFileSync(built("app.css"), Buffer.concat(styles));
for (const name of ["index.html", "icon.svg"]) cpSync(source(name), built(name));
