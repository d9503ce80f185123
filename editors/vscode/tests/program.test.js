import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { after, test } from "node:test";
import { runnerImport } from "vite";

const { findProgram, requireServer } = (
  await runnerImport("./src/program.ts", { configFile: false })
).module;
const home = mkdtempSync(join(tmpdir(), "gabion-"));
const bin = join(home, "bin");
mkdirSync(bin);
writeFileSync(join(bin, "gabion"), '#!/bin/sh\n[ "$1" = lsp ]', { mode: 0o755 });
writeFileSync(join(bin, "old"), "#!/bin/sh\nexit 64", { mode: 0o755 });
writeFileSync(join(bin, "text"), "", { mode: 0o644 });
after(() => rmSync(home, { recursive: true }));

const find = (setting, searchPath = `${home}:${bin}`) => findProgram(setting, { home, searchPath });

test("the program is found by name, by path and under the home directory", async () => {
  for (const setting of ["gabion", "", join(bin, "gabion"), "~/bin/gabion"]) {
    assert.equal(await find(setting), join(bin, "gabion"));
  }
});

test("a missing program is named, with what to do", async () => {
  await assert.rejects(find("gabion", home), /"gabion" is not on PATH\. Install .* gabion\.path/);
  for (const setting of ["~/bin/text", "~/bin", "~/none"]) {
    await assert.rejects(find(setting), /There is no program at \//);
  }
});

test("a program without the server is refused", async () => {
  await requireServer(join(bin, "gabion"));
  await assert.rejects(
    requireServer(join(bin, "old")),
    /old cannot run the command "lsp"\. Upgrade/,
  );
});

test("a workspace cannot choose the program", async () => {
  const nearby = relative(".", bin);
  await assert.rejects(find(`${nearby}/gabion`), /must be absolute/);
  await assert.rejects(find("gabion", nearby), /not on PATH/);
  const { properties } = JSON.parse(readFileSync("package.json")).contributes.configuration;
  assert.equal(properties["gabion.path"].scope, "machine");
});
