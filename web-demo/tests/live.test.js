// The page that the real program serves with `--ui`.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { open, required } from "./playground.js";

const STACK = `stack: {
  grants: { 'gabion:std': { exec: ['sh'] } }
  state: local { path: '.gabion/state' }
  encryption: key-file {}
}`;
/** It runs until the file `open` exists, or the project is gone. */
const GATE = `gate: std.exec-script {
  script: 'while [ -e factory.ub ] && [ ! -e open ]; do sleep 0.02; done'
}`;
const AFTER_GATE = "@depends-on: [action.gate]";
const card = (address, tone) => `.node.${tone}[data-address="${address}"]`;

/** Starts `up`, and opens its page once the gate is running. */
async function watch(t, body, options = {}) {
  const cwd = mkdtempSync(join(tmpdir(), "gabion-"));
  const imports = "imports: { std: 'gabion:std', bad: './bad.wasm' }";
  writeFileSync(join(cwd, "factory.ub"), `factory: { ${imports}\n${body} }`);
  writeFileSync(join(cwd, "dev.ub"), STACK);
  copyFileSync(join(required("GABION_COMPONENTS"), "misbehaving.wasm"), join(cwd, "bad.wasm"));
  const program = required("GABION_PROGRAM");
  // The compile cache of Cargo's tests.
  const cache = join(dirname(program), "../tmp/e2e-cache");
  const env = { PATH: "/usr/bin:/bin", HOME: join(cwd, "home"), XDG_CACHE_HOME: cache };
  const stdio = ["ignore", "ignore", "pipe"];
  const child = spawn(program, ["up", "--yes", "--ui"], { cwd, env, stdio });
  const exit = once(child, "close").then(([code]) => code);
  t.after(async () => {
    child.kill("SIGKILL");
    await exit;
    rmSync(cwd, { recursive: true });
  });

  const url = await new Promise((resolve, reject) => {
    const said = [];
    createInterface(child.stderr).on("line", (line) => {
      if (line.startsWith("Watch at ")) resolve(line.slice("Watch at ".length));
      said.push(line);
    });
    exit.then(() => reject(new Error(said.join("\n"))));
  });
  const site = await open(t, "", options, url);
  await site.sees(card("action.gate", "running"), "running");
  const finish = () => {
    writeFileSync(join(cwd, "open"), "");
    return exit;
  };
  return { site, child, finish };
}

test("it lights up, outlasts a reload, and keeps the outcome when the program is gone", async (t) => {
  const { site, finish } = await watch(
    t,
    `actions: { ${GATE} }
    resources: {
      id: std.random-id { ${AFTER_GATE}, byte-length: 2 }
      pair: std.random-id { ${AFTER_GATE}, @for-each: ['a', 'b'], byte-length: 2 }
      late: std.random-id { @for-each: [resource.id.hex], byte-length: 2 }
    }`,
  );
  await site.page.reload();
  await site.sees("#phase", "Applying…");
  await site.sees("#counts", "0 of 4 done · 1 running · 3 waiting");
  await site.sees(card("resource.pair", "create"), "2 to create");
  await site.sees(card("resource.late", "idle"), "in a later round");
  await site.audit();

  assert.equal(await finish(), 0);
  await site.sees("#phase", /^Applied$/);
  assert.equal(await site.text("#counts"), "5 of 5 done");
  assert.match(await site.text("#remarks"), /Round 1: Applied 4 steps.*Round 2: Applied 1 step/s);
  await site.sees(card("resource.pair", "done"), /2 created · [\d.]+m?s/);
  assert.equal(await site.page.locator(".node.done").count(), 4);
  await site.audit();
});

test("a failure comes first, and names, logs and messages stay text on a phone", async (t) => {
  const markup = "<img src=x onerror=alert(1)><b>bold</b>";
  const { site, finish } = await watch(
    t,
    `actions: { ${GATE} }
    resources: {
      talk: bad.attempt { @for-each: ['${markup}'], operation: 'log', text: 'said ${markup}' }
      broken: bad.attempt { ${AFTER_GATE}, operation: 'fail', text: 'failed ${markup}' }
      never: std.random-id { byte-length: 1, prefix: resource.broken.result }
    }`,
    { viewport: { width: 360, height: 740 } },
  );
  assert.equal(await finish(), 1);
  await site.sees("#phase", "The apply failed");
  await site.sees(card("resource.broken", "failed"), "failed");
  await site.sees(card("resource.never", "halted"), "not started");
  await site.sees("#steps li:first-child .fault", `failed ${markup}`);
  await site.sees("#log", `resource.talk['${markup}']| said ${markup}`);
  assert.equal(await site.page.locator("main img").count(), 0);
  assert.equal(await site.page.evaluate(() => document.documentElement.scrollWidth), 360);
  await site.audit();

  await site.press("resource.broken");
  await site.sees(card("resource.broken", "chosen"), "failed");
  await site.sees("#log", "Nothing is logged");
  assert.equal(await site.page.locator(".edge.chosen").count(), 2);
  assert.equal(await site.page.locator("#steps li").count(), 1);
  await site.audit();
  await site.press("Show all");
  assert.equal(await site.page.locator("#steps li").count(), 4);
});

test("many instances are one card, and each can be found", async (t) => {
  const keys = Array.from({ length: 1200 }, (_, at) => `'k${at}'`);
  const many = `many: std.random-id { ${AFTER_GATE}, @for-each: [${keys}], byte-length: 1 }`;
  const { site, finish } = await watch(t, `actions: { ${GATE} }\nresources: { ${many} }`);
  await site.sees(card("resource.many", "create"), "1,200 to create");
  assert.equal(await site.page.locator(".node").count(), 2);
  await site.page.locator(card("resource.many", "create")).click();
  await site.sees("#steps", "1,000 more");
  await site.page.getByLabel("Filter by address").fill("k1199");
  assert.equal(await finish(), 0);
  await site.sees(card("resource.many", "done"), "1,200 created");
  assert.match(await site.text("#steps"), /^created\s+resource\.many\['k1199'\]\s+[\d.]+m?s$/);
});

test("an interruption shows what was cut off", async (t) => {
  const after = `after: std.random-id { ${AFTER_GATE}, byte-length: 1 }`;
  const { site, child } = await watch(t, `actions: { ${GATE} }\nresources: { ${after} }`);
  child.kill("SIGINT");
  await site.sees("#phase", "Stopping…");
  child.kill("SIGINT");
  await site.sees("#phase", "Interrupted");
  await site.sees(card("action.gate", "halted"), "cut off");
  await site.sees(card("resource.after", "halted"), "not started");
  await site.audit();
});

test("a program that is killed leaves no claim of an outcome", async (t) => {
  const { site, child } = await watch(t, `actions: { ${GATE} }`);
  // The browser logs the broken connection, and would try the port again.
  site.page.context().removeAllListeners("console");
  await site.page.route("**/events", (route) => route.abort());
  child.kill("SIGKILL");
  await site.sees("#phase", "The connection to Gabion is lost");
  await site.sees("#remarks", "The terminal has the outcome");
});
