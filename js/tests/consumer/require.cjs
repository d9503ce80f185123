const kcl = require("gabion/kcl");
const marker = require("gabion/marker");
const select = require("gabion/select");

import("./suite.js").then(({ runSuite }) =>
  console.log(JSON.stringify(runSuite(kcl, marker, select))),
);
