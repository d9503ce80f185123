import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { parse } from "@bytecodealliance/jco-transpile/wasm-tools";
import { open, required } from "./playground.js";
import { programIn } from "./program.js";

const component = (name) => join(required("GABION_COMPONENTS"), `${name}.wasm`);
const builtIn = (name) =>
  fileURLToPath(new URL(`../../host/sandbox/components/${name}.wasm`, import.meta.url));

/** It never gets as far as its schema. */
const HANGING = `(component
  (core module $m (func $spin (loop br 0)) (start $spin) (func (export "f")))
  (core instance $i (instantiate $m))
  (func $f (canon lift (core func $i "f")))
  (instance $schema (export "describe" (func $f)))
  (export "gabion:provider/schema@1.0.0" (instance $schema)))`;

test("a dropped component shows its schema, and runs in the factory", async (t) => {
  const site = await open(t);
  await site.tab("Provider");
  await site.page
    .locator("#component")
    .setInputFiles({ name: "<b>.wasm", mimeType: "application/wasm", buffer: Buffer.from("text") });
  await site.sees("#provider-status", "Cannot load <b>.wasm");
  assert.ok(await site.drop("#drop", component("minimal")));
  await site.sees("#schema", "Gives back its input.");
  await site.audit();
  await site.press("Import in the factory");
  await site.sees("#editor", "minimal: './providers/minimal.wasm'");
  assert.equal(await site.run("Plan"), "Planned: 5 to create");
  await site.write(
    "factory.ub",
    `factory: {
    inputs: { greetings: { type: map(string) } }
    imports: { minimal: './providers/minimal.wasm' }
    data-sources: { echo: minimal.echo { text: input.greetings.fr } }
    outputs: { heard: { value: data-source.echo.text } }
  }`,
  );
  await site.run("Plan");
  await site.run("Apply");
  await site.sees("#outputs", "Bonjour");

  await site.tab("Provider");
  await site.press("Import in the factory");
  await site.sees("#undo", "Replaced providers/minimal.wasm");
  assert.equal((await site.text("#editor")).match(/minimal\.wasm/g).length, 1);
});

test("Stop ends an endless provider, and keeps what was done", async (t) => {
  const factory = (operation) => `factory: {
    inputs: { greetings: { type: map(string) } }
    imports: { std: 'gabion:std', bad: './providers/misbehaving.wasm' }
    resources: {
      first: std.fs-file { path: 'out/first.txt', content: 'kept', create-directory: true }
      second: bad.attempt { operation: '${operation}', text: resource.first.sha256 }
    }
  }`;
  const site = await open(t);
  await site.tab("Provider");
  await site.page.locator("#component").setInputFiles(component("misbehaving"));
  await site.press("Import in the factory");
  await site.write("factory.ub", factory("loop"));
  assert.equal(await site.run("Plan"), "Planned: 2 to create");
  await site.press("Apply");
  await site.sees("#files", "out/first.txt");
  await site.sees("#activity .start", "resource.second");
  await site.press("Stop");
  await site.sees("#status", "Stopped");
  await site.tab("State");
  await site.sees("#state summary", "resource.first");
  await site.audit();

  await site.write("factory.ub", factory("echo"));
  assert.equal(await site.run("Plan"), "Planned: 1 to create");
  assert.equal(await site.run("Apply"), "Applied 1 step");
  assert.equal(await site.run("Plan"), "No changes");
});

test("the built-in components show their capabilities, and import under free aliases", async (t) => {
  const { run } = programIn(t);
  const site = await open(t);
  for (const name of ["std", "aws"]) {
    assert.ok(await site.drop("h1", builtIn(name)), "a drop in the margin is taken");
    await site.sees("#provider-status", `Loaded ${name}.wasm`);
    const [listed] = run("provider", "inspect", builtIn(name)).stdout.match(/capabilities: .*/);
    assert.match(listed, name === "std" ? /programs.*environment/ : /aws/);
    await site.sees("#schema p", listed);
    await site.press("Import in the factory");
  }
  await site.sees("#toast", "cannot reach AWS");
  await site.sees("#editor", "std-2: './providers/std.wasm'");

  await site.tab("Provider");
  await site.sees("#provider-status", "cannot reach AWS");
  await site.page.getByRole("navigation", { name: "Schema" }).getByText("sqs-queue").click();
  await site.sees("#schema h3", "resource sqs-queue");
  await site.sees("#schema p code", /./);
  assert.doesNotMatch(await site.text("#schema"), /`/);
  assert.ok((await site.page.locator("#schema").boundingBox()).height < 2000);
  await site.audit();

  await site.tab("Factory");
  assert.equal(await site.run("Plan"), "Planned: 5 to create");
  await site.write(
    "factory.ub",
    `factory: {
      inputs: { greetings: { type: map(string) } }
      imports: { aws: './providers/aws.wasm' }
      library-configs: { aws: { region: 'eu-west-1' } }
      resources: { jobs: aws.sqs-queue { name: 'jobs' } }
    }`,
  );
  assert.equal(await site.run("Plan"), "The plan failed");
  assert.match(await site.text("#diff"), /gabion\.provider\.denied.*AWS/s);
});

test("a component that hangs points to Stop, and holds up no other", async (t) => {
  const site = await open(t);
  await site.tab("Provider");
  await site.sees("#making", "gabion provider new");
  const buffer = Buffer.from(await parse(HANGING));
  const file = { name: "hangs.wasm", mimeType: "application/wasm", buffer };
  await site.page.locator("#component").setInputFiles(file);
  await site.sees("#provider-status .note", /Reading hangs.wasm.*press Stop/);
  await site.press("Try the sample");
  await site.sees("#provider-status", "Loaded the sample");

  const visitor = await open(t, await site.share());
  await visitor.sees("#schema", "Rolls dice");
});
