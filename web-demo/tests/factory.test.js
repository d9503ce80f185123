import assert from "node:assert/strict";
import { test } from "node:test";
import { greetings, link, open } from "./playground.js";

const node = (address, tone) => `.node.${tone}[data-address="${address}"]`;

test("plans, applies, finds drift, repairs it and destroys", async (t) => {
  const site = await open(t);
  assert.equal(await site.run("Plan"), "Planned: 5 to create");
  await site.sees(node("resource.page", "create"), "3 to create");
  await site.sees("#plan-text .create", "+ resource.site");
  assert.match(await site.text("#plan-text"), /^This is the first plan of greetings\/dev\./);
  await site.audit();
  assert.equal(await site.run("Apply"), "Applied 5 steps");
  await site.sees("#activity", "site-id");
  await site.audit();
  await site.openFile("out/fr.txt");
  const applied = await site.text("#editor .cm-content");
  assert.match(applied, /^Bonjour, [0-9a-f]{8}$/);
  assert.equal(await site.run("Plan"), "No changes");

  await site.write("out/fr.txt", "tampered");
  await site.openFile("out/en.txt");
  await site.press("Delete");
  assert.match(await site.run("Plan"), /1 to create, \d to update/);
  assert.match(await site.text("#plan-text"), /Drift detected.*'tampered'/s);
  await site.sees(node("resource.page", "update"), "drift");
  await site.audit();
  await site.openFile("out/fr.txt");
  assert.match(await site.run("Apply"), /^Applied/);
  assert.equal(await site.text("#editor .cm-content"), applied);
  assert.ok((await site.files()).includes("out/en.txt"));
  assert.equal(await site.run("Plan"), "No changes");

  assert.equal(await site.run("Plan destroy"), "Planned: 5 to destroy");
  await site.run("Apply");
  assert.deepEqual(await site.files(), ["factory.ub", "dev.ub"]);
  await site.tab("State");
  await site.sees("#state", "records nothing");
  await site.page.getByLabel("Snapshot").selectOption({ index: 2 });
  await site.page.locator("#state summary", { hasText: "resource.page['fr']" }).click();
  await site.sees("#state pre", applied);
  await site.audit();
});

test("the graph lights up in the order of its edges", async (t) => {
  const site = await open(t, "", { reducedMotion: "no-preference" });
  await site.run("Plan");
  const seen = await site.page.evaluateHandle(() => {
    const looks = new Set();
    const observer = new MutationObserver(() => {
      for (const { dataset, classList } of document.querySelectorAll(".node:is(.running, .done)")) {
        if (dataset.address.startsWith("resource."))
          looks.add(`${dataset.address} ${classList[1]}`);
      }
    });
    observer.observe(document.querySelector("#graph"), { subtree: true, attributes: true });
    return looks;
  });
  await site.run("Apply");
  const expected = ["site", "page", "index"].flatMap((name) => [
    `resource.${name} running`,
    `resource.${name} done`,
  ]);
  assert.deepEqual(await seen.evaluate((looks) => [...looks]), expected);
});

test("an edit withdraws the plan, and a missing grant is a denial", async (t) => {
  const site = await open(t);
  const colour = () => site.page.locator("#status").evaluate((it) => getComputedStyle(it).color);
  await site.run("Plan");
  const ofSuccess = await colour();
  await site.write("dev.ub", greetings["dev.ub"].replace(/grants:.*/, ""));
  assert.ok(await site.page.locator("#apply").isDisabled());
  assert.equal(await site.run("Plan"), "The plan failed");
  assert.notEqual(await colour(), ofSuccess);
  await site.sees("#diff", "gabion.provider.denied");

  // Only apply can judge a path that the plan does not know.
  await site.write(
    "factory.ub",
    greetings["factory.ub"].replace(/\$?'out\//g, "$$'out/{{ resource.site.hex }}"),
  );
  assert.equal(await site.text("#status"), "Edited: plan again");
  assert.equal(await site.text("#diff"), "Plan again to see the diff.");
  await site.run("Plan");
  assert.equal(await site.run("Apply"), "The apply failed");
  assert.notEqual(await colour(), ofSuccess);
  await site.sees(node("resource.page", "failed"), "failed");
  assert.match(await site.text("#activity"), /gabion\.provider\.denied.*write: \['out'\]/s);
  assert.deepEqual(await site.files(), ["factory.ub", "dev.ub"]);
  await site.audit();
});

test("problems follow the text, and lead to their place", async (t) => {
  const site = await open(t);
  await site.project("Find the mistakes");
  await site.sees("#verdict", "4 problems");
  await site.audit();
  await site.write(
    "factory.ub",
    "factory: { inputs: { port: { type: integer } }, outputs: { a: { value: ['🚀', input.nope] } } }",
  );
  await site.sees("#verdict", "1 problem");
  assert.match(
    (await site.page.locator(".cm-lintRange").allTextContents()).join(""),
    /^(input\.)?nope$/,
  );
  await site.openFile("dev.ub");
  await site.page.locator("#problems .place").click();
  assert.equal(await site.text("#path"), "factory.ub");
  await site.press("Reset");
  await site.answer("Reset");
  await site.sees("#verdict", "4 problems");
});

test("files can be made and formatted, and outlast a look at another example", async (t) => {
  const site = await open(t);
  for (const path of ["../up.ub", "dev.ub/inner", "lib/a.ub"]) {
    await site.page.getByLabel("New file's path").fill(path);
    await site.page.keyboard.press("Enter");
  }
  await site.type("File content", "a:resource{description:'x'}");
  await site.press("Format");
  await site.sees("#editor", "description: 'x'");
  await site.project("Composites");
  await site.project("Greetings");
  assert.deepEqual(await site.files(), ["factory.ub", "dev.ub", "lib/a.ub"]);
});

test("a secret shows in no plan, output or state", async (t) => {
  const site = await open(t);
  await site.project("A secret and its grant");
  await site.run("Plan");
  await site.run("Apply");
  await site.tab("State");
  await site.sees("#state", "resource.header");
  const shown = await site.page.locator(".results").textContent();
  assert.match(shown, /<sensitive>/);
  assert.doesNotMatch(shown, /correct horse|YXBwOm/);
});

test("a shared project runs nothing until the visitor asks", async (t) => {
  const author = await open(t);
  await author.write("factory.ub", greetings["factory.ub"].replace("index.json", "größe.json"));
  await author.press("Share");
  await author.sees("#toast", "It holds this tab's text");

  const site = await open(t, new URL(author.page.url()).hash);
  await site.sees("#consent", "Nothing runs");
  await site.sees("#editor", "größe.json");
  await site.page.clock.install();
  await site.write("dev.ub", `${greetings["dev.ub"]}# edited`);
  await site.tab("State");
  await site.page.clock.runFor(60_000);
  await site.audit();
  assert.deepEqual(site.page.workers(), []);
  assert.equal(await site.text("#verdict"), "Not checked");
  await site.reload();
  await site.page.getByRole("button", { name: "Check" }).press("Enter");
  assert.equal(await site.text(":focus"), "Plan");
  await site.sees("#verdict", "No problems");
});

test("markup in a project stays text", async (t) => {
  const markup = "<img src=x onerror=alert(1)>";
  const stack = greetings["dev.ub"].replace("en: 'Hello'", `'${markup}': '${markup}'`);
  const site = await open(t, link("factory", { ...greetings, "dev.ub": stack, [markup]: markup }));
  await site.sees("#files", markup);
  await site.run("Plan");
  await site.sees("#plan-text", markup);
  await site.run("Apply");
  await site.sees("#activity", markup);
  await site.tab("State");
  await site.sees("#state", markup);
  await site.write("factory.ub", `factory: { imports: { a: '${markup}' } }`);
  await site.sees("#problems", markup);
  assert.equal(await site.page.locator("main img:not(.cm-widgetBuffer)").count(), 0);
});
