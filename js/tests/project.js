// A user's project: an empty directory, the tarball, and the files in `consumer`.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

export class Project {
  directory = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "gabion-npm-")));

  constructor(tarball, corpus) {
    this.#write("package.json", '{ "private": true, "type": "module" }');
    this.#run("npm", ["install", "--offline", "--no-audit", "--no-update-notifier", tarball]);
    fs.cpSync("tests/consumer", this.directory, { recursive: true });
    const cases = fs.existsSync(corpus) ? readCases(corpus) : null;
    this.#write("cases.js", `export default JSON.parse(${JSON.stringify(JSON.stringify(cases))});`);
  }

  /** Runs Node without `require` of ES modules, as early Node 20 was, and returns what it printed. */
  node(...args) {
    return this.#run(process.execPath, ["--no-experimental-require-module", ...args]);
  }

  remove() {
    fs.rmSync(this.directory, { recursive: true });
  }

  #write(file, text) {
    fs.writeFileSync(join(this.directory, file), text);
  }

  #run(program, args) {
    const env = { PATH: process.env.PATH, HOME: this.directory };
    const run = spawnSync(program, args, { cwd: this.directory, env, encoding: "utf8" });
    assert.ifError(run.error);
    assert.ok(run.status === 0, `${args.join(" ")} failed:\n${run.stdout}${run.stderr}`);
    return run.stdout;
  }
}

export function tool(name) {
  return resolve("node_modules/.bin", name);
}

function readCases(directory) {
  const read = (file) => fs.readFileSync(join(directory, file), "utf8");
  const lines = (file) => read(file).trim().split("\n");
  const cases = (file) => lines(file).map((line) => JSON.parse(line));
  return {
    kcl: cases("kcl/grammar.jsonl"),
    keys: cases("marker/keys.jsonl"),
    decode: cases("marker/decode.jsonl"),
    addresses: cases("marker/addresses.jsonl"),
    classes: JSON.parse(read("marker/classes.json")),
  };
}
