// `cargo xtask dist` runs this on the tarball that it ships. `package.test.js` tests far more.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Project } from "./project.js";

test("the tarball installs, and each entry does its job in Node", (t) => {
  const project = new Project(process.env.GABION_TARBALL, "");
  t.after(() => project.remove());
  const ran = JSON.parse(project.node("import.mjs")).filter(({ skip }) => !skip);
  assert.ok(ran.length > 0, "no check ran");
  assert.deepEqual(
    ran.filter(({ error }) => error),
    [],
  );
});
