import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { link, open, required } from "./playground.js";

const component = (name) => join(required("GABION_COMPONENTS"), `${name}.wasm`);

test("Markers explains keys, addresses and refusals", async (t) => {
  const site = await open(t, link("markers", { kind: "key", text: "m².<b>" }));
  await site.sees("#marker-result", "aws_instance.web:m+0000B2@d+00003Cb+00003E");
  const pieces = await site.page.locator(".pieces code").allTextContents();
  assert.deepEqual(pieces, ["m", "+0000B2", "@d", "+00003C", "b", "+00003E"]);
  await site.audit();
  await site.press("an address");
  await site.sees("#marker-result", "module.net:eu@d1.aws_subnet.app:2");
  await site.press("several tags");
  await site.sees("#marker-result", "tofu-address-2");
  await site.page.getByLabel("Text", { exact: true }).fill("50%");
  await site.sees("#marker-verdict", "U+0025");
  await site.sees(".pieces .refused", "%");
  await site.audit();
});

test("Select reads YAML, JSON and KCL", async (t) => {
  const site = await open(t);
  const selectors = site.page.getByLabel("Selectors");
  await site.tab("Select");
  await site.sees("#select-result", '"4711"');
  await site.audit();
  await site.choose("JSON");
  await site.type("Document", '{"a b": {"c": "<i>d</i>"}}');
  await selectors.fill('["a b"].c');
  await site.choose("raw");
  await site.sees("#select-result .cm-line", /^<i>d<\/i>$/);
  assert.ok(!site.responses.some((response) => response.url().includes("kcl")));
  await site.choose("KCL");
  await site.choose("yaml");
  await selectors.fill("pools.1");
  await site.sees("#select-result", "nodes: 12");
  await selectors.fill("pools.1.size");
  await site.sees("#select-notes", /No such field.*nodes/s);
  await site.audit();
  await site.type("Document", "a = b");
  await site.sees("#select-notes", "main.k:1");
});

test("a dropped component shows its schema, and runs in the factory", async (t) => {
  const site = await open(t);
  await site.tab("Provider");
  await site.page
    .locator("#component")
    .setInputFiles({ name: "<b>.wasm", mimeType: "application/wasm", buffer: Buffer.from("text") });
  await site.sees("#provider-status", "Cannot load <b>.wasm");
  const dataTransfer = await site.page.evaluateHandle(
    (base64) => {
      const transfer = new DataTransfer();
      const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
      transfer.items.add(new File([bytes], "minimal.wasm"));
      return transfer;
    },
    readFileSync(component("minimal"), "base64"),
  );
  await site.page.locator("#drop").dispatchEvent("drop", { dataTransfer });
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
  await site.sees("#activity dd", "Bonjour");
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
  await site.audit();

  await site.write("factory.ub", factory("echo"));
  assert.equal(await site.run("Plan"), "Planned: 1 to create");
  assert.equal(await site.run("Apply"), "Applied 1 change");
  assert.equal(await site.run("Plan"), "No changes");
});
