// Takes every example through one story in the command line, in Node and in the playground.

import assert from "node:assert/strict";
import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import * as engine from "gabion/engine";
import { readProject } from "../examples/read.js";
import { link, open } from "./playground.js";
import { programIn } from "./program.js";

const resolve = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const own = readdirSync(resolve("examples"), { withFileTypes: true }).filter((entry) =>
  entry.isDirectory(),
);

for (const directory of [
  ...own.map(({ name }) => `examples/${name}`),
  "../examples/hello",
  "../examples/sites",
]) {
  test(`${directory} gives the same diagnostics and decisions everywhere`, async (t) => {
    const files = readProject(resolve(directory));
    const expected = await story(commandLine(t, files));
    assert.equal(expected.plans.length, directory.endsWith("mistakes") ? 0 : 3);
    assert.deepEqual(await story(node(files)), expected);
    assert.deepEqual(await story(await browser(t, files)), expected);
  });
}

async function story(host) {
  const diagnostics = await host.check();
  if (diagnostics.some(({ severity }) => severity === "error")) return { diagnostics, plans: [] };
  const plans = [await host.plan()];
  await host.apply();
  plans.push(await host.plan());
  const written = (await host.files()).filter((path) => path.startsWith("out/")).sort();
  await host.remove(written[0]);
  plans.push(await host.plan());
  assert.deepEqual(
    plans.map((plan) => plan["has-changes"]),
    [true, false, true],
  );
  return { diagnostics, written, plans: plans.map(decisions) };
}

function decisions({ summary, steps }) {
  return {
    summary,
    steps: steps.map(({ address, decision, drift, gone }) => ({ address, decision, drift, gone })),
  };
}

/** All that the playground shows of a diagnostic. */
function shown({ severity, code, message, hint, address, path, span }) {
  const place = span ? `${path}:${span.start.line}:${span.start.column}` : path;
  return { severity, code, message, hint: hint ?? "", address: address ?? "", place: place ?? "" };
}

function commandLine(t, files) {
  const { cwd, run } = programIn(t, files);
  return {
    check: () => JSON.parse(run("validate", "--format", "json").stdout).diagnostics.map(shown),
    plan: () => JSON.parse(run("plan", "--format", "json").stdout),
    apply() {
      const { status, stderr } = run("up", "--yes");
      assert.equal(status, 0, stderr);
    },
    files: () =>
      readdirSync(cwd, { recursive: true }).filter((path) => statSync(join(cwd, path)).isFile()),
    remove: (path) => rmSync(join(cwd, path)),
  };
}

function node(sources) {
  const files = new Map(sources);
  return {
    check: async () => (await engine.check({ files })).diagnostics.map(shown),
    plan: async () => JSON.parse((await engine.plan({ files })).json),
    async apply() {
      for await (const { stage } of engine.apply(await engine.plan({ files })))
        assert.notEqual(stage, "fail");
    },
    files: () => [...files.keys()],
    remove: (path) => files.delete(path),
  };
}

async function browser(t, files) {
  const site = await open(t, link("factory", Object.fromEntries(files)));
  return {
    async check() {
      await site.press("Check");
      await site.sees("#verdict", /problems?$/);
      return site.page.locator("#problems li").evaluateAll((items) =>
        items.map((item) => {
          const parts = ["severity", "id", "message", "hint", "address", "place"];
          const [severity, code, message, hint, address, place] = parts.map(
            (part) => item.querySelector(`.${part}`)?.textContent ?? "",
          );
          return { severity, code, message, hint, address, place };
        }),
      );
    },
    async plan() {
      await site.run("Plan");
      return JSON.parse(await site.page.locator("#plan-json").textContent());
    },
    apply: async () => assert.match(await site.run("Apply"), /^Applied/),
    files: () => site.files(),
    async remove(path) {
      await site.openFile(path);
      await site.press("Delete");
    },
  };
}
