// Counts, numbers and stacks, where the page must say what the command line says.

import assert from "node:assert/strict";
import { test } from "node:test";
import { readExamples } from "../examples/read.js";
import { greetings, link, open } from "./playground.js";
import { programIn } from "./program.js";

test("composites and data sources count as in the command line", async (t) => {
  const site = await open(t);
  const counted = readExamples().filter(({ directory }) => /sites|release/.test(directory));
  for (const { title, files } of counted) {
    const { run } = programIn(t, files);
    await site.project(title);
    await site.run("Plan");
    const { stdout, stderr } = run("up", "--yes");
    assert.equal(await site.run("Apply"), (stdout + stderr).match(/Applied \d+ steps/)[0]);
    const [count] = run("plan", "--destroy").stdout.match(/\d+ to destroy/);
    assert.equal(await site.run("Plan destroy"), `Planned: ${count}`);
    assert.equal(count, "5 to destroy", "each has five resources");
  }
});

test("a long number keeps its digits, and a rename is a move", async (t) => {
  const factory = (name, moves = "") => `factory: {
    inputs: { greetings: { type: map(string) } }
    imports: { std: 'gabion:std' }
    resources: { ${name}: std.random-id { byte-length: 4 } }
    outputs: { big: { value: 9007199254740993 } }
    ${moves}
  }`;
  const site = await open(t, link("factory", { ...greetings, "factory.ub": factory("old") }));
  await site.run("Plan");
  assert.match(await site.page.locator("#plan-json").textContent(), /": 9007199254740993\b/);
  await site.run("Apply");
  assert.equal(await site.text("#outputs"), "big: 9007199254740993\n");

  const moves = "state-moves: [{ from: resource.old, to: resource.new }]";
  await site.write("factory.ub", factory("new", moves));
  assert.equal(await site.run("Plan"), "Planned: 1 state move");
  assert.equal(await site.run("Apply"), "Applied 1 state move");
});

test("each stack, and each name of the factory, has its own state", async (t) => {
  const stack = greetings["dev.ub"];
  const site = await open(t);
  await site.run("Plan");
  await site.run("Apply");
  const siteId = (await site.text("#outputs")).match(/site-id: '(\w+)'/)[1];
  await site.create(
    "a.ub",
    stack
      .replace("stack: {", "stack: {\n  upstream: { dev: { stack: 'dev.ub' } }")
      .replace(/greetings: \{.*\}/, "greetings: { de: upstream.dev.site-id }"),
  );
  assert.equal(await site.run("Plan"), "No changes");
  await site.write("factory.ub", greetings["factory.ub"].replace("index.json", "other.json"));
  await site.page.getByLabel("Stack").selectOption("a.ub");
  assert.equal(await site.run("Plan"), "Planned: 3 to create");
  await site.run("Apply");
  await site.openFile("out/de.txt");
  await site.sees("#editor", siteId);
  await site.reload();
  await site.tab("State");
  await site.sees("#state", /resource\.page\['de'\].*mode: '0644'/s);
  await site.audit();
  await site.page.getByLabel("Stack").selectOption("dev.ub");
  await site.tab("State");
  await site.sees("#state", "resource.page['fr']");

  await site.write("dev.ub", stack.replace("name: 'greetings'", "name: 'renamed'"));
  await site.tab("State");
  await site.sees("#state", "records nothing");
  assert.equal(await site.run("Plan destroy"), "No changes");
  await site.write("dev.ub", stack);
  assert.equal(await site.run("Plan destroy"), "Planned: 5 to destroy");
});

test("hints name what the page has", async (t) => {
  const site = await open(t);
  await site.write("dev.ub", greetings["dev.ub"].replace(/greetings: \{.*\}/, ""));
  await site.sees("#problems .hint", /^set it in dev\.ub: [^`]*\}$/);
  await site.press("Delete");
  assert.equal(await site.run("Plan"), "The plan failed");
  await site.sees("#diff .hint", "add a stack file");
  await site.press("Undo");
  await site.write("dev.ub", greetings["dev.ub"]);
  await site.run("Plan");
  await site.run("Apply");
  await site.write("dev.ub", greetings["dev.ub"].replace("key-file", "noop"));
  assert.equal(await site.run("Plan"), "The plan failed");
  await site.sees("#diff .hint", "need the command line");
});
