// Times each export of `gabion/engine` through the life of a stack of files in memory.
//
//     node bench/engine.js PACKAGE
//
// It prints rows as `small-entries.js` does. A wrong result ends the run.

import assert from "node:assert/strict";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";

const RUNS = 3;
const CYCLE = ["plan", "apply", "plan again"];

const [directory] = process.argv.slice(2);
if (!directory) throw new Error("usage: node bench/engine.js PACKAGE");
const engine = await import(pathToFileURL(resolve(directory, "engine.node.js")).href);

for (const count of [10, 10_000]) {
  const lives = [];
  for (let run = 0; run < RUNS; run++) lives.push(await life(count));
  for (const call of lives[0].keys()) {
    const seconds = lives.map((it) => it.get(call)).sort((a, b) => a - b)[RUNS >> 1];
    const work = `${call}, ${count.toLocaleString("en")} files`;
    console.log(JSON.stringify({ entry: "engine", work, calls: 1, seconds }));
  }
}

/** Gives the seconds of each call. */
async function life(count) {
  const factory = `factory: {
    imports: { std: 'gabion:std' }
    resources: { file: std.fs-file {
      @for-each: { for n in @core.range(${count}): $'{{ n }}' => n }
      path: $'out/{{ @each.key }}.txt'
      content: $'File {{ @each.key }}'
    } }
    outputs: { size: { value: resource.file['0'].size } }
  }`;
  const stack = `stack: {
    grants: { 'gabion:std': { write: ['out'] } }
    state: local { path: 'state' }
    encryption: noop {}
  }`;
  const project = { files: new Map(Object.entries({ "factory.ub": factory, "dev.ub": stack })) };
  const laps = new Map();
  const lap = async (call, work) => {
    const start = performance.now();
    const result = await work();
    laps.set(call, (performance.now() - start) / 1000);
    return result;
  };
  const apply = async (planned) => {
    for await (const event of engine.apply(planned)) assert.notEqual(event.stage, "fail");
  };

  assert.ok((await lap("check", () => engine.check(project))).ok);
  await lap("format", () => engine.format(factory));
  await lap("graph", () => engine.graph(project));
  const planned = await lap("plan", () => engine.plan(project));
  await lap("apply", () => apply(planned));
  assert.equal(new TextDecoder().decode(project.files.get("out/9.txt")), "File 9");
  assert.equal(project.files.size, count + 2);
  assert.ok(!(await lap("plan again", () => engine.plan(project))).hasChanges);
  laps.set(
    "plan, apply and plan again",
    CYCLE.reduce((sum, call) => sum + laps.get(call), 0),
  );
  await lap("outputs", () => engine.outputs(project));
  await lap("state", () => engine.state(project));
  await lap("snapshots", () => engine.snapshots(project));
  // A baseline may be older than this export.
  if (engine.evaluate) await lap("evaluate", () => engine.evaluate(project, "resource.file['0']"));
  await lap("destroy", async () => apply(await engine.plan(project, { destroy: true })));
  assert.equal(project.files.size, 2);
  return laps;
}
