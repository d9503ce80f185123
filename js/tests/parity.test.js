// Gives the same projects to the command line and to the npm package, and compares all that they say.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { after, test } from "node:test";
import { apply, check, inspect, plan } from "../../target/js/package/engine.js";
import { stackFile } from "./consumer/engine.js";

const program = process.env.GABION_PROGRAM;
assert.ok(program, "run these tests with `cargo xtask js --test`");

const top = mkdtempSync(join(tmpdir(), "gabion-parity-"));
after(() => rmSync(top, { recursive: true }));
const transpiler = () => import("@bytecodealliance/jco-transpile/component");
const component = (name) => readFileSync(`../target/test-components/${name}.wasm`);

const factory = (body) => `factory: {\n  imports: { std: 'gabion:std' }\n  ${body}\n}\n`;
const file = (path) => `resources: { a: std.fs-file { path: '${path}', content: 'a' } }`;
const stackWith = (fields) => stackFile().replace("{", `{ ${fields}`);
const PORT = "inputs: { port: { type: integer } }";
const misbehaving = (category, fields, grants = "read: ['in'], write: ['out']") => ({
  "factory.ub": `factory: { imports: { bad: './bad.wasm' } ${category}: { it: bad.attempt { ${fields} } } }`,
  "dev.ub": stackFile(grants, "./bad.wasm"),
  "bad.wasm": component("misbehaving"),
  "in/a": "inside",
});
const SITE = {
  "site/library.ub": `site: resource {
    imports: { std: 'gabion:std' }
    inputs: { name: { type: string } }
    resources: { page: std.fs-file { path: 'out/' + input.name, content: input.name } }
  }`,
};

/**
 * Each has the first stage that finds fault with it, if any, and its files over a sound project's. The stage
 * keeps a case from passing because both sides stumble over something else.
 */
const PROJECTS = {
  "one file": [null, {}],
  "a stack file named by a detour": [
    null,
    { "env/b.ub": stackFile() },
    { stack: "env/../env/b.ub" },
  ],
  "given inputs": [null, { "factory.ub": factory(PORT) }, { inputs: { port: 80 } }],
  "an asset": [
    null,
    {
      "factory.ub": factory(
        "assets: { a: './a.txt' } data-sources: { a: std.fs-file { path: asset.a.path } }",
      ),
      "a.txt": "lent",
    },
  ],
  "a composite": [
    null,
    {
      "factory.ub":
        "factory: { imports: { lib: './site' } resources: { a: lib.site { name: 'a' } } }",
      ...SITE,
    },
  ],
  "a component of its own": [null, misbehaving("actions", "operation: 'read', path: 'in/a'")],
  "a grant to an absent component": [
    "warning",
    { "factory.ub": "factory: {}", "dev.ub": stackFile("read: ['in']", "./old.wasm") },
  ],
  "an unused grant": ["warning", { "factory.ub": "factory: {}" }],
  "an input in curly quotes": [
    null,
    { "factory.ub": factory(`inputs: { a: { type: string } } ${file("out/a")}`) },
    { inputs: { a: "“a”" } },
  ],
  "broken syntax": ["check", { "factory.ub": "factory: { resources: { a: } outputs: { 'b" }],
  "wrong types and names": [
    "check",
    { "factory.ub": factory("resources: { a: std.fs-file { pth: 1, content: local.absent } }") },
  ],
  "an unknown kind": ["check", { "factory.ub": factory("resources: { a: std.fs-flie {} }") }],
  "a cycle": ["check", { "factory.ub": factory("locals: { a: local.b, b: local.a }") }],
  "a missing input": ["check", { "factory.ub": factory(PORT) }],
  "an input of the wrong type": [
    "check",
    { "factory.ub": factory(PORT) },
    { inputs: { port: "a" } },
  ],
  "an undeclared input": ["check", { "dev.ub": stackWith("factory: { inputs: { a: 1 } }") }],
  "a broken stack file": ["check", { "dev.ub": "stack: { state: }" }],
  "an unknown store": ["check", { "dev.ub": stackFile().replace("local", "locl") }],
  "a malformed grant": ["check", { "dev.ub": stackFile("write: 'out', reed: []") }],
  "a missing library": ["check", { "factory.ub": "factory: { imports: { a: './absent' } }" }],
  "an import from outside": ["check", { "factory.ub": "factory: { imports: { a: '../a' } }" }],
  "a file that is no component": [
    "check",
    { "factory.ub": "factory: { imports: { a: './a.wasm' } }", "a.wasm": "text" },
  ],
  "an asset that holds the state": [
    "check",
    { "factory.ub": factory("assets: { a: './.gabion' }"), ".gabion/a": "" },
  ],
  "an unknown target": ["plan", {}, { targets: ["resource.absent"] }],
  "a failing function": [
    "plan",
    { "factory.ub": factory("outputs: { a: { value: std.cidr-host('nonsense', 1) } }") },
  ],
  "a write while planning": [
    "plan",
    misbehaving("data-sources", "operation: 'write', path: 'out/a'"),
  ],
  "a read with no grant": [
    "plan",
    misbehaving("data-sources", "operation: 'read', path: 'dev.ub'"),
  ],
  "a look at the state": [
    "plan",
    misbehaving("data-sources", "operation: 'list', path: '.gabion/state'", "read: ['.']"),
  ],
  "a look at another stack's key": [
    "plan",
    {
      ...misbehaving("data-sources", "operation: 'read', path: 'b.key'", "read: ['.']"),
      "b.ub": stackFile().replace("key-file {}", "key-file { path: 'b.key' }"),
      "b.key": "",
    },
  ],
  "a missing grant": ["apply", misbehaving("actions", "operation: 'write', path: 'in/a'")],
  "a file outside its grant": ["plan", { "factory.ub": factory(file("elsewhere/a")) }],
  ...Object.fromEntries(
    ["factory.ub", "dev.ub", "other.ub", "bad.wasm", "project.ub", "."].map((path) => [
      `a write to ${path}`,
      [
        "apply",
        {
          ...misbehaving("actions", `operation: 'write', path: '${path}'`, "write: ['.']"),
          "other.ub": stackFile(),
        },
      ],
    ]),
  ),
};

for (const [name, [stage, changes, options = {}]] of Object.entries(PROJECTS)) {
  test(`the same is said of ${name}`, async () => {
    const files = { "factory.ub": factory(file("out/a")), "dev.ub": stackFile(), ...changes };
    const expected = fromProgram(files, { stack: "dev.ub", ...options });
    assert.deepEqual(await fromPackage(files, { stack: "dev.ub", ...options }), expected);
    const first = ["check", "plan", "apply"].find((it) => expected[it].length > 0) ?? null;
    const found = first && expected[first][0].severity === "warning" ? "warning" : first;
    assert.equal(found, stage, JSON.stringify(expected));
  });
}

for (const path of [
  ...["caller", "careless", "minimal", "misbehaving", "rest"].map(
    (name) => `../target/test-components/${name}.wasm`,
  ),
  "../host/sandbox/components/std.wasm",
  "../tests/fixtures/contract-1.0/copier.wasm",
]) {
  test(`${path} has the same capabilities, imports and kinds`, async () => {
    const { text, json } = await inspect(readFileSync(path), transpiler);
    const printed = (format) => run(top, "provider", "inspect", resolve(path), format).stdout;
    assert.deepEqual([text, json], [printed("--format=text"), printed("--format=json")]);
  });
}

function run(cwd, ...words) {
  return spawnSync(program, words, { cwd, env: { HOME: top }, encoding: "utf8" });
}

function fromProgram(files, { stack, inputs, targets = [] }) {
  const root = mkdtempSync(join(top, "project-"));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  // The package gives this name to its `inputs`.
  if (inputs) writeFileSync(join(root, "inputs.json"), JSON.stringify(inputs));
  const flags = ["-c", stack, ...(inputs ? ["--inputs", "inputs.json"] : [])];
  const answer = (...words) => {
    const { status, stdout, stderr } = run(root, ...words, "--format=json");
    const last = JSON.parse(stdout.trim().split("\n").at(-1));
    return { status, last, stderr, faults: last.diagnostics ?? [] };
  };

  const checked = answer("validate", ...flags).faults;
  const planned = answer("plan", "-o", "saved", ...flags, ...targets.map((it) => `--target=${it}`));
  if (planned.status !== 0) return { check: checked, plan: planned.faults, apply: [] };
  // A plan's warnings are printed as text, in every format.
  const warnings = [...planned.stderr.matchAll(/^ *warning: (.*)/gm)].map(([, message]) => message);
  const { steps } = answer("show", "saved").last;
  return { check: checked, plan: [], warnings, steps, apply: answer("apply", "saved").faults };
}

async function fromPackage(files, { stack, inputs, targets }) {
  const project = { files: new Map(Object.entries(files)), stack, inputs, transpiler };
  const found = { check: (await check(project)).diagnostics, plan: [], apply: [] };
  let stage = "plan";
  try {
    const planned = await plan(project, { targets });
    found.warnings = planned.warnings.map(({ message }) => message);
    found.steps = JSON.parse(planned.json).steps;
    stage = "apply";
    for await (const _ of apply(planned));
  } catch (error) {
    if (!error.diagnostics) throw error;
    found[stage] = error.diagnostics;
  }
  return found;
}
