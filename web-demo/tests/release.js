// `cargo xtask dist` runs this on the site that it unpacked. The other files here test far more.

import assert from "node:assert/strict";
import { test } from "node:test";
import { open, required } from "./playground.js";

test("the unpacked site plans and applies", async (t) => {
  required("GABION_SITE");
  const site = await open(t);
  assert.match(await site.run("Plan"), /^Planned: \d+ to create$/);
  assert.match(await site.run("Apply"), /^Applied \d+ steps$/);
});
