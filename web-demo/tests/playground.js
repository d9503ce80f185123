// Serves the built site, and drives it as a visitor would.

import assert from "node:assert/strict";
import { after, before } from "node:test";
import { fileURLToPath } from "node:url";
import { deflateRawSync } from "node:zlib";
import axe from "axe-core";
import { preview } from "vite";
import { launchChromium } from "../../js/tests/browser.js";

let browser;
let server;

before(async () => {
  server = await preview({
    configFile: false,
    root: fileURLToPath(new URL("..", import.meta.url)),
    build: { outDir: process.env.GABION_SITE ?? "dist" },
    // The site must work under any path.
    base: "/some/where/",
    appType: "mpa",
    preview: { host: "127.0.0.1", port: 0 },
  });
  browser = await launchChromium();
});

after(() => Promise.all([browser?.close(), server?.close()]));

export function required(variable) {
  assert.ok(process.env[variable], `set ${variable}; see docs/playground.md`);
  return process.env[variable];
}

export function link(tab, texts) {
  return `#share=${deflateRawSync(JSON.stringify({ tab, texts })).toString("base64url")}`;
}

/** The test fails at its end if the page has logged an error or asked another origin for anything. */
export async function open(t, fragment = "", options = {}, url = server.resolvedUrls.local[0]) {
  const context = await browser.newContext({ reducedMotion: "reduce", ...options });
  context.setDefaultTimeout(90_000);
  const faults = [];
  const responses = [];
  context.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  context.on("weberror", (thrown) => faults.push(thrown.error().stack));
  context.on("response", (response) => responses.push(response));
  context.on("request", (request) => {
    const isOwn = request.url().startsWith(url) || request.url().startsWith("data:");
    if (!isOwn) faults.push(`a request for ${request.url()}`);
  });
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  const page = await context.newPage();
  await page.goto(url + fragment);
  return new Playground(page, responses);
}

class Playground {
  constructor(page, responses) {
    this.page = page;
    this.responses = responses;
  }

  press(name) {
    return this.page.getByRole("button", { name, exact: true }).click();
  }

  tab(name) {
    return this.page.getByRole("tab", { name }).click();
  }

  choose(name) {
    return this.page.getByRole("radio", { name, exact: true }).check();
  }

  /** Waits until an element holds the text. */
  sees(selector, text) {
    return this.page.locator(selector).filter({ hasText: text }).first().waitFor();
  }

  text(selector) {
    return this.page.locator(selector).innerText();
  }

  /** Presses a button that plans or applies, and gives the status that it ends with. */
  async run(name) {
    await this.press(name);
    await this.sees("#status", /[^…]$/);
    return this.text("#status");
  }

  openFile(path) {
    return this.page.locator("#files").getByRole("button", { name: path, exact: true }).click();
  }

  files() {
    return this.page.locator("#files button").allTextContents();
  }

  async write(path, text) {
    await this.openFile(path);
    await this.type("File content", text);
  }

  async type(editor, text) {
    await this.page.getByRole("textbox", { name: editor }).press("ControlOrMeta+a");
    await this.page.keyboard.insertText(text);
  }

  /** Looks at the page as it is now, in both themes. */
  async audit() {
    await this.page.evaluate(axe.source);
    for (const colorScheme of ["dark", "light"]) {
      await this.page.emulateMedia({ colorScheme });
      const { violations } = await this.page.evaluate(() =>
        axe.run({ resultTypes: ["violations"] }),
      );
      const grave = violations.filter(
        ({ impact }) => impact === "serious" || impact === "critical",
      );
      const found = grave.flatMap(({ id, nodes }) =>
        nodes.map(({ html }) => `${colorScheme} ${id}: ${html}`),
      );
      assert.deepEqual(found, []);
    }
  }
}
