import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { link, open } from "./playground.js";

test("the first view is at most 300 KB gzipped, and starts no worker", async (t) => {
  const site = await open(t);
  await site.sees(".node", "site");
  await site.page.waitForLoadState("networkidle");
  const bodies = await Promise.all(site.responses.map((response) => response.body()));
  const bytes = bodies.reduce((sum, body) => sum + gzipSync(body).length, 0);
  t.diagnostic(`first view: ${bytes} bytes gzipped, in ${bodies.length} requests`);
  assert.ok(bytes <= 300_000);
  assert.deepEqual(site.page.workers(), []);
  await site.audit();

  await site.run("Plan");
  const later = site.responses.slice(bodies.length).map((response) => response.url());
  assert.deepEqual(
    later.filter((url) => /kcl|component/.test(url)),
    [],
  );
});

test("the keyboard moves between tabs, leaves the editor and plans", async (t) => {
  const { page } = await open(t);
  await page.keyboard.press("Tab");
  await page.keyboard.press("ArrowLeft");
  assert.ok(await page.locator("#provider").isVisible());
  await page.keyboard.press("Home");
  await page.getByRole("textbox", { name: "File content" }).press("Tab");
  assert.equal(await page.locator(".cm-content:focus").count(), 0);
  await page.keyboard.press("Control+Enter");
  await page.getByText("Planned: 5 to create").waitFor();
});

test("the theme button overrides the system", async (t) => {
  const site = await open(t, "", { colorScheme: "dark" });
  const background = () =>
    site.page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const dark = await background();
  await site.press("Dark theme");
  assert.notEqual(await background(), dark);
  await site.page.reload();
  await site.ready();
  assert.notEqual(await background(), dark);
});

test("every tab fits a phone", async (t) => {
  const site = await open(t, "", { viewport: { width: 320, height: 640 } });
  await site.run("Plan");
  await site.run("Apply");
  const ready = {
    Factory: ".node",
    Markers: ".pieces",
    Select: "#select-result",
    Provider: "#drop",
  };
  for (const [tab, selector] of Object.entries(ready)) {
    await site.tab(tab);
    await site.sees(selector, /./);
    assert.equal(await site.page.evaluate(() => document.documentElement.scrollWidth), 320, tab);
    const controls = site.page.locator(":is(button, select, summary, .choice label):visible");
    const low = await controls.evaluateAll((all) =>
      all.filter((it) => it.offsetHeight < 44).map((it) => it.outerHTML),
    );
    assert.deepEqual(low, []);
    await site.audit();
  }
});

test("Apply stays in view after Plan, at every size", async (t) => {
  const site = await open(t);
  for (const [width, height] of [
    [844, 390],
    [768, 1024],
    [1024, 500],
    [320, 640],
    [1280, 720],
  ]) {
    await site.page.setViewportSize({ width, height });
    await site.run("Plan");
    const hidden = await site.page.locator("#apply, #status").evaluateAll((all) =>
      all
        .filter((it) => {
          const { x, y, width, height } = it.getBoundingClientRect();
          return document.elementFromPoint(x + width / 2, y + height / 2) !== it;
        })
        .map((it) => it.id),
    );
    assert.deepEqual(hidden, [], `${width}×${height}`);
  }
});

test("a damaged link is refused", async (t) => {
  const fragments = [
    "#share=not*base64",
    link("factory", { "a.txt": "cut short" }).slice(0, -6),
    link("factory", { "../a": "" }),
    link("factory", { "a.txt": 1 }),
    link("factory", { "a.txt": "a".repeat(2 << 20) }),
    link("nowhere", {}),
  ];
  for (const fragment of fragments) {
    const site = await open(t, fragment);
    await site.sees("#toast", "damaged");
    assert.deepEqual(await site.files(), ["factory.ub", "dev.ub"]);
  }
});
