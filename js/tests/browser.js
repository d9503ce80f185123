// Headless Chromium, and a file server for it on the loopback address.

import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

export function launchChromium() {
  const directories = process.env.PATH.split(delimiter);
  const candidates = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    directories.map((directory) => join(directory, name)),
  );
  const executablePath = process.env.GABION_CHROMIUM ?? candidates.find(existsSync);
  assert.ok(executablePath, "install Chromium, or set GABION_CHROMIUM to its path");
  // The browser's own services must not reach for the network.
  const noLookups = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";
  return chromium.launch({
    executablePath,
    env: { PATH: process.env.PATH },
    args: ["--disable-gpu", "--disable-quic", noLookups],
  });
}

/** Serves a directory until the test ends, and returns its origin. */
export async function serve(t, directory) {
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, "http://127.0.0.1");
    const body = await readFile(join(directory, pathname)).catch(() => undefined);
    const type = pathname.endsWith(".html") ? "text/html" : "text/javascript";
    response.writeHead(body ? 200 : 404, { "content-type": type }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Opens a page, and returns the `outcomes` that it sets and the paths that it asked for. */
export async function visit(browser, url) {
  const page = await browser.newPage();
  const paths = [];
  page.on("request", (request) => paths.push(new URL(request.url()).pathname));
  const failure = new Promise((_, reject) => page.on("pageerror", reject));
  const finish = async () => {
    await page.goto(url);
    return (await page.waitForFunction(() => globalThis.outcomes)).jsonValue();
  };
  try {
    return { outcomes: await Promise.race([failure, finish()]), paths };
  } finally {
    await page.close();
  }
}
