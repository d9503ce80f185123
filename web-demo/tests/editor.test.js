// Completion, hover and quick fixes.

import assert from "node:assert/strict";
import { test } from "node:test";
import { greetings, link, open } from "./playground.js";

const FACTORY = `factory: {
  inputs: { title: { type: string, description: 'Où <b>😀</b>', default: '😀' } }
  imports: { std: 'gabion:std' }
  resources: {

  }
}
`;

const lines = (site) => site.page.locator("#editor .cm-line").allTextContents();

test("a node is written with completion, and a hover describes it", async (t) => {
  const site = await open(t);
  const { keyboard } = site.page;
  const accept = async (label) => {
    await site.sees(
      ".cm-tooltip-autocomplete:not(.cm-tooltip-autocomplete-disabled) [aria-selected]",
      label,
    );
    await site.page.locator(".cm-tooltip-autocomplete [aria-selected]").click();
  };
  await site.write("factory.ub", FACTORY);
  await site.page.locator("#editor .cm-line").nth(4).click();
  await keyboard.type("    a: std.fs-fi");
  await site.sees(".cm-completionInfo", "file");
  await site.audit();
  await accept("fs-file");
  await keyboard.type("'out/😀'");
  await keyboard.press("Tab");
  await keyboard.type("titl");
  await accept("input.title");
  assert.deepEqual((await lines(site)).slice(4, 8), [
    "    a: std.fs-file {",
    "      path: 'out/😀'",
    "      content: input.title",
    "    }",
  ]);

  const line = site.page.locator("#editor .cm-line").nth(6);
  // A tooltip comes only to a pointer that has moved since the page last did.
  const tooltip = site.page.locator(".cm-tooltip-hover", { hasText: "input.title: string" });
  for (let tries = 0; !(await tooltip.isVisible()); tries++) {
    assert.ok(tries < 45, "no hover");
    await line.hover({ position: { x: 190 + (tries % 2), y: 8 } });
    await tooltip.waitFor({ timeout: 2000 }).catch(() => {});
  }
  await site.sees(".cm-tooltip-hover p", "Où <b>😀</b>");
  await site.audit();
});

test("a fix is a button, works across files, and can be undone", async (t) => {
  const site = await open(t);
  const outputs = "outputs: { a: { value: $'😀{{ input.titel }}' } }\n  resources";
  await site.write(
    "factory.ub",
    FACTORY.replace(", default: '😀'", "").replace("resources", () => outputs),
  );
  await site.press("Change titel to title");
  assert.match((await lines(site))[3], /😀\{\{ input\.title \}\}/);
  await site.page.keyboard.press("ControlOrMeta+z");
  assert.match((await lines(site))[3], /titel/);
  await site.page.keyboard.press("ControlOrMeta+y");
  await site.sees("#editor", "input.title }}");

  await site.write("dev.ub", "stack: { state: local { path: 's' }, encryption: noop {} }");
  await site.openFile("factory.ub");
  await site.sees("#verdict", /^1 problem$/);
  await site.audit();
  await site.press("Add title to factory.inputs");
  await site.sees("#verdict", "No problems");
  assert.equal(await site.text("#path"), "dev.ub");
});

test("the project of a link gets no answers until it may run", async (t) => {
  const site = await open(t, link("factory", { "factory.ub": FACTORY }));
  const workers = [];
  site.page.on("worker", (worker) => workers.push(worker));
  await site.page.locator("#editor .cm-line").nth(4).click();
  await site.page.keyboard.type("a: std.");
  await site.page.keyboard.press("Control+Space");
  await site.stored();
  assert.deepEqual(workers, []);
  await site.press("Check");
  await site.page.getByRole("textbox", { name: "File content" }).press("Control+Space");
  await site.sees(".cm-tooltip-autocomplete", "fs-file");
});

test("every stack file is checked, and a link keeps the chosen one", async (t) => {
  const site = await open(t);
  await site.create("prod.ub", greetings["dev.ub"].replace("grants", "grnts"));
  await site.press("Change grnts to grants");
  await site.sees("#verdict", "No problems");
  await site.page.locator("#stack").selectOption("prod.ub");
  const visitor = await open(t, await site.share());
  await visitor.run("Plan");
  assert.equal(await visitor.page.locator("#stack").inputValue(), "prod.ub");
});

test("a line after an opening bracket is indented", async (t) => {
  const site = await open(t);
  await site.write("factory.ub", "factory: {");
  await site.page.keyboard.type("\nlocals: {\n");
  assert.deepEqual(await lines(site), ["factory: {", "  locals: {", "    "]);
});
