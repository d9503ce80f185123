// Work is never lost.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { inflateRawSync } from "node:zlib";
import { unzipSync } from "fflate";
import { greetings, link, open } from "./playground.js";
import { programIn } from "./program.js";

const shown = (site) => site.text("#editor .cm-content");
const textsOf = (fragment) =>
  JSON.parse(inflateRawSync(Buffer.from(fragment.split("=")[1], "base64url"))).texts;

/** While `isHeld`, the worker gets its order for this job only at `release()`. */
const holding = (job) => `{
  const post = Worker.prototype.postMessage;
  Worker.prototype.postMessage = function (...given) {
    const send = () => post.apply(this, given);
    if (window.isHeld && given[0].argumentList?.[0].value === "${job}") window.release = send;
    else send();
  };
}`;

test("files, components and state outlast a reload, and a download runs", async (t) => {
  const site = await open(t);
  await site.tab("Provider");
  await site.press("Try the sample");
  await site.press("Import in the factory");
  await site.create("notes/a.txt", "mine");
  await site.write(
    "factory.ub",
    greetings["factory.ub"]
      .replace("imports: {", "imports: { dice: './providers/dice.wasm',")
      .replace("resources: {", "resources: {\n    die: dice.roll { sides: 20 }")
      .replace("create-directory: true", "create-directory: true\n      permissions: '0600'"),
  );
  await site.run("Plan");
  assert.equal(await site.run("Apply"), "Applied 6 steps");
  const files = await site.files();
  await site.reload();
  assert.deepEqual(await site.files(), files);
  assert.equal(await site.run("Plan"), "No changes");

  const [download] = await Promise.all([
    site.page.waitForEvent("download"),
    site.press("Download"),
  ]);
  assert.equal(download.suggestedFilename(), "greetings.zip");
  const entries = Object.entries(unzipSync(readFileSync(await download.path())));
  const { cwd, run } = programIn(t, entries);
  const { status, stderr } = run("-C", "greetings", "up", "--yes");
  assert.equal(status, 0, stderr);
  assert.match(readFileSync(join(cwd, "greetings/out/fr.txt"), "utf8"), /^Bonjour/);
  assert.equal(readFileSync(join(cwd, "greetings/notes/a.txt"), "utf8"), "mine");

  await site.tab("Provider");
  await site.sees("#schema", "Rolls dice");
});

test("a link never takes the place of later work", async (t) => {
  const site = await open(t);
  await site.write("factory.ub", "# shared");
  const fragment = await site.share();
  await site.reload();
  assert.deepEqual(await site.projects(), []);
  await site.write("factory.ub", "# later");
  assert.equal(new URL(site.page.url()).hash, "");
  await site.reload();
  assert.equal(await shown(site), "# later");

  await site.follow(fragment);
  await site.sees("#editor", "# shared");
  await site.write("factory.ub", "# first, edited");
  await site.follow(link("factory", { "factory.ub": "# second" }));
  await site.sees("#editor", "# second");
  await site.write("factory.ub", "# second, edited");
  await site.page.goBack();
  await site.sees("#editor", "# first, edited");
  await site.page.goForward();
  await site.sees("#editor", "# second, edited");
  await site.reload();
  assert.equal(await shown(site), "# second, edited");
  assert.deepEqual(await site.projects(), ["From a link", "From a link 2"]);
  await site.project("Greetings");
  await site.sees("#editor", "# later");
});

test("Reset and Remove ask first, and Delete can be undone", async (t) => {
  const site = await open(t, link("factory", { "a.txt": "one", "b.txt": "two" }));
  for (const path of ["a.txt", "b.txt"]) {
    await site.openFile(path);
    await site.press("Delete");
  }
  await site.create("b.txt", "new");
  await site.press("Remove");
  await site.audit();
  await site.answer("Cancel");
  await site.press("Undo");
  assert.equal(await shown(site), "two");
  await site.press("Undo");
  assert.equal(await shown(site), "one");
  assert.deepEqual(await site.files(), ["factory.ub", "a.txt", "b.txt", "restored-1/b.txt"]);
  await site.press("Remove");
  await site.answer("Remove");

  await site.write("factory.ub", "# mine");
  await site.press("Reset");
  await site.answer("Cancel");
  assert.equal(await shown(site), "# mine");
  await site.press("Reset");
  await site.answer("Reset");
  await site.reload();
  assert.match(await shown(site), /^factory: \{/);
  assert.deepEqual(await site.projects(), []);
});

test("Select and Markers keep the visitor's text", async (t) => {
  const site = await open(t);
  await site.tab("Markers");
  await site.page.getByLabel("Text", { exact: true }).fill("my key");
  await site.press("an emoji");
  await site.press("Undo");
  await site.tab("Select");
  await site.page.getByLabel("Selectors").fill("mine");
  await site.type("Document", "mine = 6 * 7");
  await site.choose("KCL");
  await site.sees("#select-result", /^\d*42$/);
  await site.stored();

  const theirs = link("select", { language: "json", text: '"theirs"' });
  const second = await site.another(theirs);
  await second.answer("Cancel");
  await second.sees("#select-source", "mine = 6 * 7");
  await second.tab("Markers");
  await second.sees("#marker-result", "my key");
  await second.page.close();
  await site.follow(theirs);
  await site.answer("Replace");
  await site.sees("#select-result", "theirs");
  await site.press("Undo");
  await site.reload();
  await site.sees("#select-result", /^\d*42$/);
});

test("a file is the visitor's if they type in it during an apply, or make it by hand", async (t) => {
  const site = await open(t, "", { prepare: holding("apply") });
  await site.run("Plan");
  await site.run("Apply");
  const stack = greetings["dev.ub"].replace("Hello", "Hi").replace(", sw: 'Habari'", "");
  await site.write("dev.ub", stack.replace("Bonjour", "Salut"));
  await site.run("Plan");
  await site.page.evaluate(() => Object.assign(window, { isHeld: true }).isHeld);
  await site.press("Apply");
  await site.write("out/en.txt", "typed");
  await site.page.evaluate(() => window.release());
  await site.sees("#outputs", "site-id");
  await site.page.keyboard.type(" on");
  assert.equal(await shown(site), "typed on");
  await site.openFile("out/fr.txt");
  assert.match(await shown(site), /^Salut/);

  await site.create("out/sw.txt", "by hand");
  const texts = textsOf(await site.share());
  assert.deepEqual(Object.keys(texts).sort(), ["dev.ub", "factory.ub", "out/en.txt", "out/sw.txt"]);
  assert.equal(texts["out/sw.txt"], "by hand");
});

test("tabs follow each other, and one that has missed a change works on a copy", async (t) => {
  const first = await open(t);
  const second = await first.another();
  const deaf = await first.another("", () => {
    Object.defineProperty(BroadcastChannel.prototype, "onmessage", { set() {} });
  });
  await first.write("factory.ub", "# first");
  await second.sees("#editor", "# first");
  await second.create("b.txt", "second");
  await second.stored();
  await first.sees("#files", "b.txt");

  await deaf.write("factory.ub", "# deaf");
  await deaf.sees("#toast", "Another tab");
  await deaf.reload();
  assert.equal(await shown(deaf), "# deaf");
  assert.deepEqual(await deaf.projects(), ["Greetings (copy)"]);
  await deaf.project("Greetings");
  await deaf.sees("#editor", "# first");
  await deaf.openFile("b.txt");
  assert.equal(await shown(deaf), "second");
});

test("an undo outlasts another tab's write, but not its project", async (t) => {
  const first = await open(t);
  await first.create("notes.txt", "mine");
  await first.press("Delete");
  await first.stored();
  const second = await first.another();
  await second.write("factory.ub", "# second");
  await first.sees("#editor", "# second");
  await first.press("Undo");
  assert.equal(await shown(first), "mine");
  await second.sees("#files", "notes.txt");

  await first.press("Delete");
  await first.press("Reset");
  await first.answer("Reset");
  assert.equal(await first.text("#undo"), "");
});

test("an undo loses nothing that was typed since, and a link asks about selectors", async (t) => {
  const site = await open(t);
  await site.tab("Select");
  await site.page.getByLabel("Selectors").fill("mine");
  await site.follow(link("select", { language: "json", text: '"theirs"' }));
  await site.answer("Replace");
  await site.type("Document", '"later"');
  await site.press("Undo");
  assert.equal(await site.page.getByLabel("Selectors").inputValue(), "mine");
  await site.press("Undo");
  await site.sees("#select-source", "later");
});

test("a tab that was busy catches up when its run ends", async (t) => {
  const first = await open(t);
  const busy = await first.another("", holding("plan"));
  await busy.page.evaluate(() => {
    window.isHeld = true;
  });
  await busy.press("Plan");
  const watcher = await first.another();
  await first.write("factory.ub", "# first");
  await watcher.sees("#editor", "# first");
  await busy.page.evaluate(() => window.release());
  await busy.sees("#editor", "# first");
});

test("full storage is told, and the work is saved once there is room", async (t) => {
  const site = await open(t);
  const devtools = await site.page.context().newCDPSession(site.page);
  const { origin } = new URL(site.url);
  await devtools.send("Storage.overrideQuotaForOrigin", { origin, quotaSize: 1 });
  await site.write("factory.ub", "# no room");
  await site.sees("#storage", /Not saved.*full/);
  await site.audit();
  await devtools.send("Storage.overrideQuotaForOrigin", { origin });
  await site.project("Composites");
  await site.write("factory.ub", "# room");
  await site.reload();
  await site.project("Greetings");
  await site.sees("#editor", "# no room");
});

test("without storage the page works, and asks before it is left", async (t) => {
  const prepare = () => {
    for (const name of ["indexedDB", "localStorage"]) {
      Object.defineProperty(window, name, {
        get() {
          throw new DOMException("The operation is insecure.", "SecurityError");
        },
      });
    }
  };
  const site = await open(t, "", { prepare });
  await site.sees("#storage", /Not saved.*refuses/);
  await site.run("Plan");
  assert.equal(await site.run("Apply"), "Applied 5 steps");
  const asked = site.page.waitForEvent("dialog");
  await site.page.close({ runBeforeUnload: true });
  assert.equal((await asked).type(), "beforeunload");
  await (await asked).dismiss();
});
