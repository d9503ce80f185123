// `cargo xtask dist` runs this on the package that it made.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { posix } from "node:path";
import { test } from "node:test";
import { strFromU8, unzipSync } from "fflate";

test("the package holds all that it names and needs, and its licences", () => {
  const files = unzipSync(readFileSync(process.env.GABION_VSIX));
  const read = (path) => {
    const bytes = files[posix.join("extension", path)];
    assert.ok(bytes, `the package lacks ${path}`);
    return strFromU8(bytes);
  };
  const { main, contributes } = JSON.parse(read("package.json"));
  assert.equal(JSON.parse(read(contributes.grammars[0].path)).scopeName, "source.gabion");
  assert.equal(JSON.parse(read(contributes.languages[0].configuration)).comments.lineComment, "#");
  const required = [...read(main).matchAll(/\brequire\(["`']([^"`']+)/g)].map(([, name]) => name);
  assert.deepEqual(new Set(required.filter((name) => !isBuiltin(name))), new Set(["vscode"]));
  assert.match(read("dist/LICENSE-APACHE"), /Apache License/);
  assert.match(read("dist/LICENSE-MIT"), /Permission is hereby granted/);
  assert.match(read("dist/THIRD-PARTY-NOTICES.txt"), /vscode-languageclient/);
});
