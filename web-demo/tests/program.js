// The real command line, for the page to be compared with.

import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { required } from "./playground.js";

/** Writes the files to a directory that lasts as long as the test, and runs the program there. */
export function programIn(t, files = []) {
  const home = mkdtempSync(join(tmpdir(), "gabion-playground-"));
  t.after(() => rmSync(home, { recursive: true }));
  const cwd = join(home, "project");
  mkdirSync(cwd);
  for (const [path, content] of files) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), content);
  }
  const run = (...words) =>
    spawnSync(required("GABION_PROGRAM"), words, { cwd, env: { HOME: home }, encoding: "utf8" });
  return { cwd, run };
}
