// The main flow in Firefox, over WebDriver BiDi. Playwright drives only its own build of Firefox.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { deflateRawSync } from "node:zlib";
import puppeteer from "puppeteer-core";
import { serveSite } from "./server.js";

function launchFirefox() {
  const candidates = ["firefox-esr", "firefox"].flatMap((name) =>
    process.env.PATH.split(delimiter).map((directory) => join(directory, name)),
  );
  const executablePath = process.env.GABION_FIREFOX ?? candidates.find(existsSync);
  assert.ok(executablePath, "install Firefox, or set GABION_FIREFOX to its path");
  return puppeteer.launch({
    browser: "firefox",
    executablePath,
    timeout: 90_000,
    defaultViewport: { width: 1280, height: 800 },
    // The browser's own services must not reach for the network.
    extraPrefsFirefox: { "network.dns.disabled": true, "ui.prefersReducedMotion": 1 },
  });
}

test("Firefox plans, applies, keeps the work and runs every tab", async (t) => {
  const server = await serveSite();
  t.after(() => server.close());
  const browser = await launchFirefox();
  t.after(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(90_000);
  const faults = [];
  page.on("pageerror", (thrown) => faults.push(`${thrown}`));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  const sees = (selector, text) =>
    page.waitForFunction(
      (selector, text) => document.querySelector(selector)?.textContent.includes(text),
      { polling: 50 },
      selector,
      text,
    );
  const press = async (selector, where, text) => {
    await page.locator(selector).click();
    await sees(where, text);
  };

  await page.goto(server.resolvedUrls.local[0]);
  await page.waitForSelector("body:not([inert])");
  await press("#plan", "#status", "Planned: 5 to create");
  await press("#apply", "#status", "Applied 5 steps");
  await press("#files [title='out/fr.txt']", "#editor", "Bonjour");
  await page.type("#editor .cm-content", "edited ");
  await sees("#status", "Edited");
  await page.waitForSelector("#storage[data-standing=saved]");
  await page.reload();
  await page.waitForSelector("body:not([inert])");
  await press("#plan", "#plan-text", "Drift detected");
  await press("#apply", "#status", "Applied");
  await press("[aria-controls=state]", "#state", "resource.page['fr']");

  await press("[aria-controls=markers]", "#marker-verdict", "Valid");
  await press("[aria-controls=select]", "#select-result", "4711");
  await page.click("[name=language][value=kcl]");
  await page.type("[name=options]", "region=north");
  await page.type("[name=selectors]", "\nregion\n");
  await sees("#select-result", '"north"');
  await page.click("[aria-controls=provider]");
  await press("#provider-sample", "#schema", "Rolls dice");
  await press("#schema .primary", "#editor", "providers/dice.wasm");
  await press("#plan-destroy", "#status", "Planned: 5 to destroy");
  const shared = JSON.stringify({ tab: "factory", texts: { "factory.ub": "# from a link" } });
  await page.goto(`${page.url()}#share=${deflateRawSync(shared).toString("base64url")}`);
  await sees("#editor", "# from a link");
  await page.evaluate(() => history.back());
  await sees("#editor", "providers/dice.wasm");
  assert.deepEqual(faults, []);
});
