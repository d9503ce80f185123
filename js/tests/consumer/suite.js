// The checks that run wherever the package does.

import cases from "./cases.js";
import { corpusChecks } from "./corpus.js";
import { engineChecks } from "./engine.js";
import { kclChecks, kclCorpusChecks } from "./kcl.js";
import { markerChecks } from "./marker.js";
import { selectChecks } from "./select.js";

export async function runSuite(engine, kcl, marker, select) {
  const checks = {
    ...engineChecks(engine),
    ...kclChecks(kcl),
    ...markerChecks(marker),
    ...selectChecks(select),
    ...(cases && { ...kclCorpusChecks(kcl, cases.kcl), ...corpusChecks(marker, cases) }),
  };
  const outcomes = cases ? [] : [{ name: "the corpus", skip: "THERE IS NO CORPUS" }];
  for (const [name, check] of Object.entries(checks)) outcomes.push(await run(name, check));
  return outcomes;
}

async function run(name, check) {
  try {
    await check();
    return { name };
  } catch (error) {
    return { name, error: String(error?.stack ?? error) };
  }
}
