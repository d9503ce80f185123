// Components other than the built-in one, and what the engine does when they misbehave.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { apply, check, inspect, outputs, plan, state } from "../../target/js/package/engine.js";
import { stackFile } from "./consumer/engine.js";

const component = (name) => readFileSync(`../target/test-components/${name}.wasm`);
const transpiler = () => import("@bytecodealliance/jco-transpile/component");

/** A factory with one node of `category`, whose arguments tell the provider what to try. */
function attempt(category, fields, grants = "read: ['in'], write: ['out']") {
  const factory = `factory: {
    imports: { bad: './bad.wasm' }
    ${category}s: { it: bad.attempt { ${fields} } }
    outputs: { result: { value: ${category}.it.result } }
  }`;
  const files = {
    "factory.ub": factory,
    "dev.ub": stackFile(grants, "./bad.wasm"),
    "bad.wasm": component("misbehaving"),
    "in/a": "inside",
    "out/b": "old",
    ".gabion/state/current": "sealed",
    secret: "outside",
  };
  return { files: new Map(Object.entries(files)), transpiler };
}

async function up(project) {
  for await (const _ of apply(await plan(project)));
  return (await outputs(project)).result;
}

for (const [fields, result] of [
  ["operation: 'read', path: 'in/a'", "inside"],
  ["operation: 'exists', path: 'in/absent'", "false"],
  ["operation: 'list', path: 'in'", "a"],
  ["operation: 'get-mode', path: 'in/a'", "420"],
  ["operation: 'environment'", ""],
  ["operation: 'rename', path: 'out/b', to: 'out/c'", ""],
  ["operation: 'sleep', amount: 5", ""],
  ["operation: 'use-open-file', path: 'out/c', to: 'out/d'", "abc1200bc"],
  ["operation: 'list', path: 'in/'", "a"],
  ["operation: 'read-verbatim', path: 'secret/../in/a'", "inside"],
  ["operation: 'read-verbatim', path: 'absent/../in/a'", "inside"],
]) {
  test(`allowed: ${fields}`, async () => assert.equal(await up(attempt("action", fields)), result));
}

for (const [fields, message, grants] of [
  ["operation: 'read', path: 'secret'", /no grant to read 'secret'/],
  ["operation: 'read-verbatim', path: 'in/../secret'", /no grant to read 'secret'/],
  ["operation: 'read-verbatim', path: 'in/missing/../a'", /no-entry/],
  ["operation: 'read-verbatim', path: 'in/a/../a'", /not-directory/],
  ["operation: 'read-verbatim', path: 'in/a/'", /not-directory/],
  ["operation: 'read', path: '/etc/passwd'", /no files but the project's/],
  ["operation: 'write', path: 'in/a'", /no grant to write 'in\/a'/],
  ["operation: 'rename', path: 'in/a', to: 'out/a'", /no grant to replace or remove/],
  ["operation: 'set-mode', path: 'in/a', amount: 511", /no grant to write/],
  ["operation: 'symlink', path: 'a', to: 'out/a'", /links/],
  ["operation: 'write', path: 'factory.ub'", /no grant changes the factory/, "write: ['.']"],
  ["operation: 'remove', path: 'bad.wasm'", /no grant changes the factory/, "write: ['.']"],
  ["operation: 'read', path: '.gabion/state/current'", /no grant opens/, "write: ['.']"],
  ["operation: 'run', argv: ['cat']", /may not run 'cat'/],
  ["operation: 'make-socket'", /may not open/],
  ["operation: 'panic', text: 'boom'", /crashed in `run`: panicked at .*boom/s],
  ["operation: 'overflow-stack'", /crashed in `run`/],
  ["operation: 'sleep', @timeout: '20ms'", /20ms/],
]) {
  test(`refused: ${fields}`, async () => {
    const project = attempt("action", fields, grants);
    const before = new Map(project.files);
    await assert.rejects(up(project), message);
    assert.deepEqual(project.files, before);
  });
}

test("while planning, a granted directory is read-only", async () => {
  const project = attempt("data-source", "operation: 'write', path: 'out/b', text: 'new'");
  await assert.rejects(plan(project), /nothing may be changed while planning/);
  assert.equal(project.files.get("out/b"), "old");
});

test("a refused look is never taken for an absent object", async () => {
  const project = attempt("resource", "operation: 'exists', during: 'read', path: 'out/b'");
  await up(project);
  project.files.set("dev.ub", stackFile("", "./bad.wasm"));
  await assert.rejects(plan(project), /no grant to access/);
});

test("a create that fails after a checkpoint is adopted", async () => {
  const project = attempt("resource", "operation: 'checkpoint-then-fail', text: 'made'");
  await assert.rejects(up(project), /failed after the checkpoint/);
  assert.equal(JSON.parse((await plan(project)).json).steps[0].recovery, "adopted");
});

test("a component that only state still names is transpiled to delete its object", async () => {
  const project = attempt("resource", "operation: 'remove', during: 'delete', path: 'out/b'");
  await up(project);
  project.files.set("factory.ub", "factory: {}");
  await up(project);
  assert.deepEqual([await state(project), project.files.has("out/b")], [[], false]);
});

test("a log is heard, with its secrets masked", async () => {
  const logs = [];
  await up({
    ...attempt("action", "operation: 'log', secret: 'hunter2'"),
    onLog: (it) => logs.push(it),
  });
  assert.deepEqual(
    logs.map(({ address, text }) => [address, text.includes("hunter2")]),
    [["action.it", false]],
  );
});

test("a request is refused by its origin", async () => {
  const factory = `factory: {
    imports: { std: 'gabion:std' }
    actions: { it: std.net-http { url: 'http://127.0.0.1:9/hook', method: 'POST', body: 'a' } }
  }`;
  const files = new Map(Object.entries({ "factory.ub": factory, "dev.ub": stackFile() }));
  await assert.rejects(up({ files }), /may not send a request to 'http:\/\/127.0.0.1:9'/);
});

test("inspect describes a component, and refuses what is none", async () => {
  const { name, text } = await inspect(component("minimal"), transpiler);
  assert.deepEqual([name, text.includes("echo")], ["minimal", true]);
  await assert.rejects(inspect(new Uint8Array(9), transpiler), /not a WebAssembly file/);
  await assert.rejects(
    inspect(component("minimal").subarray(0, 999), transpiler),
    /not a valid component/,
  );
});

test("without a transpiler, check says what to install", async () => {
  const { files } = attempt("action", "operation: 'echo'");
  const { diagnostics } = await check({ files: files.set("bad.wasm", component("careless")) });
  assert.match(diagnostics[0].message, /needs a transpiler/);
});

test("a component that imports `aws` loads, and its call is denied", async () => {
  const project = attempt("action", "service: 'sqs', operation: 'ListQueues'");
  const factory = project.files.get("factory.ub").replace("bad.attempt", "bad.call");
  project.files.set("factory.ub", factory.replace("it.result", "it.body"));
  project.files.set("bad.wasm", component("caller"));
  assert.equal((await check(project)).ok, true);
  await assert.rejects(up(project), { message: /AWS.*no grants but `read` and `write`/s });
});

test("an integer of 64 bits keeps its digits on its way in and out", async () => {
  const factory = `factory: {
    inputs: { id: { type: integer }, text: { type: string } }
    outputs: { result: { value: { next: input.id + 1, text: input.text, float: 0.1 + 0.2 } } }
  }`;
  const files = new Map(Object.entries({ "factory.ub": factory, "dev.ub": stackFile() }));
  const text = '"\\ud8001" 9007199254740993';
  assert.deepEqual(await up({ files, inputs: { id: 9007199254740994n, text } }), {
    next: 9007199254740995n,
    text,
    float: 0.30000000000000004,
  });
  await assert.rejects(plan({ files, inputs: { id: 2n ** 64n + 1n, text } }), /more digits/);
});

test("no diagnostic quotes a stack file, and a destroy needs no password", async () => {
  const factory = "factory: { inputs: { pw: { type: string, @sensitive: true } } }";
  const files = new Map(Object.entries({ "factory.ub": factory, "dev.ub": stackFile() }));
  assert.equal((await plan({ files }, { destroy: true })).hasChanges, false);
  for (const value of ["hunter2", "hunter_2", "'a' hunter2"]) {
    files.set("dev.ub", `stack: { factory: { inputs: { pw: ${value} } } encryption: noop {} }`);
    const { ok, diagnostics } = await check({ files });
    assert.deepEqual([ok, diagnostics[0].path], [false, "dev.ub"]);
    assert.doesNotMatch(JSON.stringify(diagnostics), /hunter/);
  }
});
