// Serves the built site, and drives it as a visitor would.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before } from "node:test";
import { deflateRawSync } from "node:zlib";
import axe from "axe-core";
import { launchChromium } from "../../js/tests/browser.js";
import { readExamples } from "../examples/read.js";
import { serveSite } from "./server.js";

let browser;
let server;

before(async () => {
  server = await serveSite();
  browser = await launchChromium();
});

after(() => Promise.all([browser?.close(), server?.close()]));

export const greetings = Object.fromEntries(readExamples()[0].files);

export function required(variable) {
  assert.ok(process.env[variable], `set ${variable}; see docs/playground.md`);
  return process.env[variable];
}

export function link(tab, texts) {
  return `#share=${deflateRawSync(JSON.stringify({ tab, texts })).toString("base64url")}`;
}

/**
 * The test fails at its end if the page has logged an error or asked another origin for anything.
 * `prepare` runs in the page before its own scripts.
 */
export async function open(
  t,
  fragment = "",
  { prepare, ...options } = {},
  url = server.resolvedUrls.local[0],
) {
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
  return visit(context, url, fragment, responses, prepare);
}

async function visit(context, url, fragment, responses, prepare) {
  const page = await context.newPage();
  if (prepare) await page.addInitScript(prepare);
  await page.goto(url + fragment);
  const site = new Playground(page, responses, url);
  await site.ready();
  return site;
}

class Playground {
  constructor(page, responses, url) {
    this.page = page;
    this.responses = responses;
    this.url = url;
  }

  ready() {
    return this.page.locator("body:not([inert])").waitFor();
  }

  /** Another tab of the same browser. */
  another(fragment = "", prepare = undefined) {
    return visit(this.page.context(), this.url, fragment, this.responses, prepare);
  }

  /** Opens a link in this tab, as the address bar does. */
  follow(fragment) {
    return this.page.goto(this.url + fragment);
  }

  stored(standing = "saved") {
    return this.page.locator(`#storage[data-standing=${standing}]`).waitFor({ state: "attached" });
  }

  async reload() {
    await this.stored();
    await this.page.reload();
    await this.ready();
  }

  /** Presses Share, and gives the link's fragment. */
  async share() {
    await this.press("Share");
    await this.page.waitForURL(/#share=/);
    return new URL(this.page.url()).hash;
  }

  async answer(name) {
    await this.page.getByRole("dialog").getByRole("button", { name }).click();
    await this.page.locator("dialog").waitFor({ state: "detached" });
  }

  project(title) {
    return this.page.getByLabel("Project").selectOption(title);
  }

  projects() {
    return this.page.locator("#project optgroup[label=Yours] option").allTextContents();
  }

  async create(path, text) {
    await this.page.getByLabel("New file's path").fill(path);
    await this.page.keyboard.press("Enter");
    await this.type("File content", text);
  }

  /** Drops a file on an element, and tells whether the page took it. */
  drop(selector, path) {
    const file = [path.split("/").at(-1), readFileSync(path, "base64")];
    return this.page.locator(selector).evaluate((element, [name, base64]) => {
      const dataTransfer = new DataTransfer();
      const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
      dataTransfer.items.add(new File([bytes], name));
      const options = { dataTransfer, bubbles: true, cancelable: true };
      const isTaken = (type) => !element.dispatchEvent(new DragEvent(type, options));
      return isTaken("dragover") && isTaken("drop");
    }, file);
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
