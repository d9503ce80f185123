// The `js` blocks of a page, as modules that check their own comments.

import { readFileSync } from "node:fs";

const BLOCK = /^```js\n(.*?)^```$/gms;
const RESULT = /^(.+); +\/\/ (.+)$/gm;

const hello = (file) => JSON.stringify(readFileSync(`../examples/hello/${file}`, "utf8"));

/** What an example may take for granted. */
const PRELUDE = `
import assert from "node:assert/strict";
const factory = ${hello("factory.ub")}, stack = ${hello("dev.ub")};
const { signal } = new AbortController();
`;

export function examples(page) {
  const blocks = [...readFileSync(page, "utf8").matchAll(BLOCK)];
  return blocks.map(([, code]) => PRELUDE + code.replace(RESULT, "assert.deepEqual($1, $2);"));
}
