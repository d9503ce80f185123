const engine = require("gabion/engine");
const kcl = require("gabion/kcl");
const marker = require("gabion/marker");
const select = require("gabion/select");

import("./suite.js").then(async ({ runSuite }) =>
  console.log(JSON.stringify(await runSuite(engine, kcl, marker, select))),
);
