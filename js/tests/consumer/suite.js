// The checks that run wherever the package does.

import cases from "./cases.js";
import { corpusChecks } from "./corpus.js";
import { markerChecks } from "./marker.js";
import { selectChecks } from "./select.js";

export function runSuite(marker, select) {
  const checks = { ...markerChecks(marker), ...selectChecks(select) };
  const outcomes = Object.entries(checks).map(run);
  if (!cases) return [...outcomes, { name: "the marker corpus", skip: "THERE IS NO CORPUS" }];
  return [...outcomes, ...Object.entries(corpusChecks(marker, cases)).map(run)];
}

function run([name, check]) {
  try {
    check();
    return { name };
  } catch (error) {
    return { name, error: String(error?.stack ?? error) };
  }
}
