// Installs the tarball in an empty directory, and uses it there in each way that users do.

import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";
import { build, createServer } from "vite";
import { launchChromium, serve, visit } from "./browser.js";
import { examples } from "./examples.js";
import { Project, tool } from "./project.js";

const { GABION_TARBALL: tarball, GABION_CORPUS: corpus } = process.env;
assert.ok(tarball && corpus, "run these tests with `cargo xtask js --test`");

const entries = JSON.parse(readFileSync("entries.json", "utf8"));
const project = new Project(tarball, corpus);
const installed = join(project.directory, "node_modules/gabion");
const vite = { root: project.directory, configFile: false, logLevel: "error" };
after(() => project.remove());

/** Reports the outcomes of `consumer/suite.js`, wherever it ran. */
async function report(t, outcomes) {
  assert.ok(outcomes.length > 0, "no check ran");
  for (const { name, skip, error } of outcomes) {
    await t.test(name, { skip }, () => assert.ok(error === undefined, error));
  }
}

for (const file of ["import.mjs", "require.cjs"]) {
  test(`in Node, by ${file}`, (t) => report(t, JSON.parse(project.node(file))));
}

test("import and require share their classes", () => {
  assert.equal(project.node("both.mjs"), "true\n");
});

test("in Chromium", async (t) => {
  const browser = await launchChromium();
  t.after(() => browser.close());

  await t.test("as a plain module", async (t) => {
    const { outcomes } = await visit(browser, `${await serve(t, project.directory)}/plain.html`);
    await report(t, outcomes);
  });

  await t.test("built by Vite", async (t) => {
    await build(vite);
    const origin = await serve(t, join(project.directory, "dist"));
    await report(t, (await visit(browser, `${origin}/index.html`)).outcomes);
  });

  await t.test("from Vite's development server", async (t) => {
    const server = await createServer({ ...vite, server: { host: "127.0.0.1", port: 0 } });
    t.after(() => server.close());
    await server.listen();
    await report(t, (await visit(browser, server.resolvedUrls.local[0])).outcomes);
  });

  for (const [entry, { maxGzippedBytes }] of Object.entries(entries)) {
    await t.test(`all that gabion/${entry} loads is within its size limit`, async (t) => {
      const origin = await serve(t, project.directory);
      const { paths } = await visit(browser, `${origin}/alone.html?${entry}`);
      const loaded = paths.filter((path) => path !== "/alone.html");
      assert.deepEqual(loaded, [`/node_modules/gabion/${entry}.js`]);
      for (const file of [`${entry}.js`, `${entry}.cjs`]) {
        const size = gzipSync(readFileSync(join(installed, file))).length;
        t.diagnostic(`${file}: ${size} bytes gzipped`);
        assert.ok(size <= maxGzippedBytes, `${file} is ${size} bytes, over ${maxGzippedBytes}`);
      }
    });
  }
});

for (const page of ["package/README.md", "../docs/javascript.md"]) {
  test(`the examples of ${page} give what they say`, () => {
    const scripts = examples(page);
    assert.ok(scripts.length > 0, "the page has no example");
    for (const script of scripts) project.node("--input-type=module", "--eval", script);
  });
}

test("the types are exact", () => {
  const flags = ["--strict", "--noEmit", "--module", "nodenext", "--lib", "es2022"];
  project.node(tool("tsc"), ...flags, "types.mts");
  for (const entry of Object.keys(entries)) {
    const types = readFileSync(join(installed, `${entry}.d.cts`), "utf8");
    assert.doesNotMatch(types.replace(/\/\*.*?\*\//gs, ""), /\bany\b/);
  }
});

test("publint finds nothing", () => {
  project.node(tool("publint"), "run", "--strict", tarball);
});

test("attw finds nothing", () => {
  project.node(tool("attw"), "--no-definitely-typed", tarball);
});

test("the tarball has its README and licences, and no path of this checkout", () => {
  for (const file of ["README.md", "LICENSE-MIT", "LICENSE-APACHE", "THIRD-PARTY-NOTICES.txt"]) {
    assert.ok(existsSync(join(installed, file)), `${file} is missing`);
  }
  const sources = join(process.cwd(), "../host");
  for (const file of readdirSync(installed)) {
    const text = readFileSync(join(installed, file), "utf8");
    const embedded = text.match(/0061736d[0-9a-f]+/g)?.map((wasm) => Buffer.from(wasm, "hex"));
    assert.ok(![text, ...(embedded ?? [])].some((part) => part.includes(sources)), file);
  }
});

test("the lock file names no registry", () => {
  assert.doesNotMatch(readFileSync("package-lock.json", "utf8"), /"resolved"/);
});
