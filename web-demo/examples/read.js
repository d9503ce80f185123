// Reads project directories, for the build and for the tests.

import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, sep } from "node:path";
import { fileURLToPath } from "node:url";

const here = fileURLToPath(new URL(".", import.meta.url));

export function readExamples() {
  return JSON.parse(readFileSync(join(here, "index.json"), "utf8")).map((example) => ({
    ...example,
    files: readProject(join(here, example.directory)),
  }));
}

/** Leaves out what a run of the command line in that directory has made. */
export function readProject(directory) {
  const paths = readdirSync(directory, { recursive: true })
    .map((path) => path.replaceAll(sep, "/"))
    .filter((path) => !/^(\.|out\/)/.test(path) && statSync(join(directory, path)).isFile());
  return new Map(paths.sort().map((path) => [path, readFileSync(join(directory, path), "utf8")]));
}
