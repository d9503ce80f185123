// The checks that run wherever the package does.

import cases from "./cases.js";
import { corpusChecks } from "./corpus.js";
import { kclChecks, kclCorpusChecks } from "./kcl.js";
import { markerChecks } from "./marker.js";
import { selectChecks } from "./select.js";

export function runSuite(kcl, marker, select) {
  const checks = { ...kclChecks(kcl), ...markerChecks(marker), ...selectChecks(select) };
  const outcomes = Object.entries(checks).map(run);
  if (!cases) return [...outcomes, { name: "the corpus", skip: "THERE IS NO CORPUS" }];
  const corpus = { ...kclCorpusChecks(kcl, cases.kcl), ...corpusChecks(marker, cases) };
  return [...outcomes, ...Object.entries(corpus).map(run)];
}

function run([name, check]) {
  try {
    check();
    return { name };
  } catch (error) {
    return { name, error: String(error?.stack ?? error) };
  }
}
