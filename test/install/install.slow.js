// npm run test:install. Slow, since it compiles three times and needs the npm registry.
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { expect } from "chai";
import { after, before, describe, it } from "mocha";

const ROOT = join(import.meta.dirname, "../..");
const { version, devDependencies } = JSON.parse(readFileSync(join(ROOT, "package.json")));
const PREBUILT = `prebuilds/${process.platform}-${process.arch}/mqoa.node`;
const JOB_DONE = "12 pencils, then null\n";

// A user's shell has neither the checkout's tools nor what `npm run` has set.
const SHELL = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(MQOA_|npm_(?!config_))/.test(name))),
  PATH: process.env.PATH.split(delimiter)
    .filter((folder) => !/node_modules\/\.bin|node-gyp-bin/.test(folder))
    .join(delimiter),
  npm_config_prefer_offline: "true",
};

const failureOf = (running) =>
  running.then(
    () => expect.fail("It should have failed."),
    (error) => error.stderr,
  );

describe("installing", () => {
  let scratch;
  let checkout;
  let tarball;
  let withoutCompiler;

  /** Runs commands in a folder, on one new home. Each gives its output. */
  function shellIn(cwd, settings = {}) {
    const env = { ...SHELL, MQOA_HOME: mkdtempSync(join(scratch, "home-")), ...settings };
    const run = async (command, ...args) => {
      const running = promisify(execFile)(command, args, { cwd, env });
      return (
        await running.catch((error) => Promise.reject(Object.assign(error, { message: error.message + error.stdout })))
      ).stdout;
    };
    return Object.assign(run, { env });
  }

  function newProject() {
    const project = mkdtempSync(join(scratch, "my project-"));
    cpSync(join(import.meta.dirname, "consumer"), project, { recursive: true });
    writeFileSync(join(project, "package.json"), "{}");
    return project;
  }

  const installed = (project, path) => join(project, "node_modules/mqoa", path);

  function itDoesTheJob(project) {
    const shell = () => shellIn(project(), withoutCompiler);

    it("works through import", async () => expect(await shell()("node", "imports.mjs")).to.equal(JOB_DONE));

    it("works through require", async () => expect(await shell()("node", "requires.cjs")).to.equal(JOB_DONE));

    it("works through strict TypeScript", async () => {
      const run = shell();
      const tools = ["typescript", "@types/node"].map((name) => `${name}@${devDependencies[name]}`);
      await run("npm", "install", "--ignore-scripts", ...tools);
      await run("npx", "--no", "--", "tsc");
      expect(await run("node", "typed.mjs")).to.equal(JOB_DONE);
    });

    it("works through npx mqoa", async () => {
      const run = shell();
      const mqoa = (...args) => run("npx", "--no", "--", "mqoa", ...args);
      expect(await mqoa("--version")).to.equal(`${version}\n`);
      await mqoa("create", ".\\private$\\orders");
      await mqoa("send", ".\\private$\\orders", "--body", "12 pencils");
      expect(await mqoa("run", "job.vbs")).to.equal("12 pencils\n");
      await mqoa("port", "job.vbs", "--out", "ported");
      expect(readFileSync(join(project(), "ported/job.ts"), "utf8")).to.include(".Receive(");
    });

    it("serves the console", async () => {
      const args = ["serve", "--tcp-port=0", "--http-port=0", "--remote-port=0", "--console-port=0"];
      const options = { env: shell().env, stdio: ["ignore", "pipe", "inherit"] };
      const service = spawn(join(project(), "node_modules/.bin/mqoa"), args, options);
      const exited = once(service, "exit");
      try {
        for await (const line of createInterface({ input: service.stdout })) {
          const { msg, partPorts } = JSON.parse(line);
          if (msg !== "listening") continue;
          for (const path of ["/", "/app.js", "/app.css", "/health"])
            expect((await fetch(`http://127.0.0.1:${partPorts.console}${path}`)).status, path).to.equal(200);
          service.kill("SIGTERM");
        }
        expect(await exited).to.eql([0, null]);
      } finally {
        service.kill("SIGKILL");
      }
    });
  }

  async function commitWorkingTree() {
    const files = await shellIn(ROOT)("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
    for (const file of files.split("\0"))
      if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(checkout, file));
    const git = (...args) =>
      shellIn(checkout)("git", "-c", "user.name=test", "-c", "user.email=test@localhost", ...args);
    await git("init");
    await git("add", ".");
    await git("commit", "--quiet", "--no-gpg-sign", "--message=The working tree");
  }

  function makePathWithoutCompiler() {
    withoutCompiler = { PATH: join(scratch, "bin") };
    mkdirSync(withoutCompiler.PATH);
    for (const tool of ["node", "npm", "npx", "sh"]) {
      const path = execFileSync("sh", ["-c", `command -v ${tool}`], { env: SHELL, encoding: "utf8" });
      symlinkSync(path.trim(), join(withoutCompiler.PATH, tool));
    }
  }

  before("npm ci and npm pack, in a copy", async () => {
    scratch = mkdtempSync(join(tmpdir(), "mqoa-install-"));
    checkout = join(scratch, "checkout");
    await commitWorkingTree();
    makePathWithoutCompiler();
    await shellIn(checkout)("npm", "ci");
    writeFileSync(join(checkout, "dist/left-over.js"), "");
    await shellIn(checkout)("npm", "pack", "--pack-destination", scratch);
    tarball = join(scratch, `mqoa-${version}.tgz`);
  });

  after(() => rmSync(scratch, { recursive: true, force: true }));

  it("leaves a checkout that starts, and in which git sees no change", async () => {
    const run = shellIn(checkout);
    expect(await run("npm", "start")).to.include("orders left: none");
    expect(await run("git", "status", "--porcelain")).to.equal("");
  });

  it("packs what was built, and no more", async () => {
    const files = (await shellIn(scratch)("tar", "-tf", tarball)).replaceAll(/^package\//gm, "").split("\n");
    expect(files).to.include.members([PREBUILT, "dist/index.js", "dist/index.d.ts", "LICENSE"]);
    expect(files.filter((file) => /^(lib|test|build|\.ci)\/|left-over/.test(file))).to.eql([]);
  });

  describe("the tarball, with scripts off and no compiler", () => {
    let project;
    before(async () => {
      project = newProject();
      await shellIn(project, withoutCompiler)("npm", "install", "--ignore-scripts", tarball);
    });
    itDoesTheJob(() => project);
  });

  it("builds nothing with scripts on, where the prebuilt addon loads", async () => {
    const project = newProject();
    const run = shellIn(project, withoutCompiler);
    expect(await run("npm", "install", "--ignore-scripts=false", "--foreground-scripts", tarball)).to.include(
      "build.js",
    );
    expect(existsSync(installed(project, "build"))).to.equal(false);
    expect(await run("node", "imports.mjs")).to.equal(JOB_DONE);
  });

  it("says what to install where it does not load, and then builds from source", async () => {
    const project = newProject();
    const bare = shellIn(project, withoutCompiler);
    await bare("npm", "install", "--ignore-scripts", tarball);
    writeFileSync(installed(project, PREBUILT), "for another C library");
    const advice = await failureOf(bare("node", "imports.mjs"));
    expect(advice).to.include("apt-get install python3 make g++");

    const cure = /then run: (.*)/.exec(advice)[1].split(" ");
    expect(await failureOf(bare(...cure))).to.include("apt-get install python3 make g++");
    await shellIn(project)(...cure);
    expect(await bare("node", "imports.mjs")).to.equal(JOB_DONE);
  });

  describe("a git URL", () => {
    let project;
    before(async () => {
      project = newProject();
      await shellIn(project)("npm", "install", `git+file://${checkout}`);
    });
    it("compiles only once", () => expect(existsSync(installed(project, "build"))).to.equal(false));
    itDoesTheJob(() => project);
  });
});
