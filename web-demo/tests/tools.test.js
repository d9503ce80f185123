import assert from "node:assert/strict";
import { test } from "node:test";
import { link, open } from "./playground.js";
import { programIn } from "./program.js";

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

test("Markers takes Gabion's own addresses, and needs no estate", async (t) => {
  const site = await open(t, link("markers", { kind: "address", text: "data.aws_ami.x" }));
  await site.sees("#marker-result dd", "does not name a resource");
  const { run } = programIn(t);
  await site.page.getByLabel("Estate").fill("");
  for (const address of ["resource.page['en']", "resource.net['eu']/resource.subnet['a.1']"]) {
    const { stdout, status } = run("marker", "address", address);
    assert.equal(status, 0);
    await site.page.getByLabel("Text", { exact: true }).fill(address);
    await site.sees("#marker-result dd", stdout.trim());
  }
  assert.doesNotMatch(await site.text("#marker-result"), /tofu-estate/);
  await site.page.getByLabel("Estate").fill("Prod");
  await site.sees("#marker-verdict", /Valid.*No estate tag.*lower-case letter/s);
  await site.sees("#marker-result dd", "module.net:eu.resource.subnet:a@d1");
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
  await site.press("Sample");
  await site.choose("yaml");
  await selectors.fill("pools.1");
  await site.sees("#select-result", "nodes: 12");
  await selectors.fill("pools.1.size");
  await site.sees("#select-notes", /No such field.*nodes/s);
  await site.audit();
  await site.type("Document", "a = b");
  await site.sees("#select-notes", "main.k:1");
});

test("Select gives what the command line gives", async (t) => {
  const text = '{"Tags": {"Cost Center": "4711", "note": "a\\r\\nb"}, "n": 9007199254740993}';
  const program = 'v = option("v", required=True)\nw = option("w")';
  const { run } = programIn(t, [
    ["a.json", text],
    ["main.k", program],
  ]);
  const permissions = ["clipboard-read", "clipboard-write"];
  const site = await open(t, link("select", { language: "json", text }), { permissions });
  const selectors = site.page.getByLabel("Selectors");
  const copied = async (awaited) => {
    await site.sees("#select-result", awaited);
    await site.page.getByRole("textbox", { name: "Result" }).press("ControlOrMeta+a");
    await site.page.keyboard.press("ControlOrMeta+c");
    return site.page.evaluate(() => navigator.clipboard.readText());
  };

  const paths = ["Tags['Cost Center']", "Tags.Cost Center", "n"];
  await selectors.fill(paths.join("\n"));
  const flags = paths.flatMap((path) => ["-S", path]);
  assert.equal(await copied("Tags.Cost"), run("select", "a.json", ...flags).stdout);
  await selectors.fill("Tags.note");
  await site.choose("raw");
  assert.equal(await copied("a␍b"), "a\r\nb");

  await selectors.fill("");
  await site.choose("json");
  await site.type("Document", program);
  await site.choose("KCL");
  await site.sees("#select-notes", "write `v=VALUE` under Options");
  await site.page.getByLabel("Options").fill("v=9007199254740993\nw=a b=c");
  const expected = run("eval", "main.k", "-D", "v=9007199254740993", "-D", "w=a b=c");
  assert.equal(await copied("a b=c"), expected.stdout);
});

test("KCL shows what it printed, its hints fit the page, and a slow program can be stopped", async (t) => {
  const site = await open(
    t,
    link("select", { language: "kcl", text: 'print("so far")\nassert len("a") > 1' }),
  );
  await site.sees("#select-notes", /Printed.*so far.*No result/s);
  for (const [program, hint] of [
    ["import nowhere\na = nowhere.b", "a program is one file"],
    ['import file\na = file.read_env("HOME")', "pass the value under Options"],
    ["import kcl_plugin.a\nb = a.c", "`name=value` under Options"],
  ]) {
    await site.type("Document", program);
    await site.sees("#select-notes", hint);
    assert.doesNotMatch(await site.text("#select-notes"), /-[DE] /);
  }

  // A new worker's script is held back, since no program is slow on every machine.
  await site.stored();
  await site.page.context().route(/assets\/select-.*\.js/, () => {});
  await site.reload();
  await site.sees("#select-busy .note", /Working.*press Stop/);
  await site.press("Stop");
  await site.sees("#select-notes", "Stopped");
  assert.equal(await site.text("#select-busy"), "");
});
