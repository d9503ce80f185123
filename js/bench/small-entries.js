// Times `gabion/marker`, `gabion/select` and `gabion/kcl`, each beside plain JavaScript where that can do the work.
//
//     node bench/small-entries.js PACKAGE [FILTER]
//
// PACKAGE is the directory of the built package, and FILTER a part of the names of the rows to run. Each row
// is a line of JSON: `{ entry, work, calls, seconds, peer, peerSeconds }`. The times are the medians of all
// the calls together, and the last two members are null without a peer. A wrong result ends the run.

import assert from "node:assert/strict";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";

const RUNS = 5;

const [directory, filter = ""] = process.argv.slice(2);
if (!directory) throw new Error("usage: node bench/small-entries.js PACKAGE [FILTER]");

const entries = { marker: markerRows, select: selectRows, kcl: kclRows };
for (const [entry, rows] of Object.entries(entries)) {
  const exports = await import(pathToFileURL(resolve(directory, `${entry}.node.js`)).href);
  for (const row of rows(exports)) {
    if (!`${entry} ${row.work}`.includes(filter)) continue;
    console.log(JSON.stringify({ entry, work: row.work, calls: row.calls, ...measure(row) }));
  }
}

/** `ours` must give what `theirs` gives for each input, or else what `expected` does. */
function measure({ work, calls, inputs, ours, peer = null, theirs, expected = theirs }) {
  for (const input of inputs) assert.deepEqual(ours(input), expected(input), work);
  // They take turns, so that a busy moment of the machine costs both.
  const runs = Array.from({ length: RUNS }, () =>
    [ours, theirs].map((call) => (call ? time(call, inputs, calls) : null)),
  );
  const median = (side) => runs.map((run) => run[side]).sort((a, b) => a - b)[RUNS >> 1];
  return { seconds: median(0), peer, peerSeconds: median(1) };
}

function time(call, inputs, calls) {
  // The results are kept for a while, so that the engine cannot leave the work out.
  const results = new Array(inputs.length);
  const start = performance.now();
  for (let turn = 0; turn < calls; turn++) {
    const index = turn % inputs.length;
    results[index] = call(inputs[index]);
  }
  return (performance.now() - start) / 1000;
}

function times(count, make) {
  return Array.from({ length: count }, (_, index) => make(index));
}

function* markerRows(marker) {
  const hex = (found) => found.codePointAt(0).toString(16).toUpperCase().padStart(6, "0");
  const encode = (key) =>
    key.replace(/[^\p{L}\p{N} =_/@.:-]/gu, (found) => (found === "+" ? "++" : `+${hex(found)}`));
  const decode = (text) =>
    text.replace(/\+(?:\+|([0-9A-F]{6}))/g, (_, digits) =>
      digits ? String.fromCodePoint(Number.parseInt(digits, 16)) : "+",
    );
  const [escapes, escaped] = [
    { "@": "@@", ".": "@d", ":": "@c" },
    { "@@": "@", "@d": ".", "@c": ":" },
  ];
  const escapeKey = (key) => encode(key).replace(/[@.:]/g, (found) => escapes[found]);
  const unescapeKey = (text) => decode(text.replace(/@[@dc]/g, (found) => escaped[found]));
  const escapeAddress = (address) =>
    address.replace(/\["?(.*?)"?\]/g, (_, key) => `:${escapeKey(key)}`);
  const isValid = (key) => /^[^\p{C}\p{Zl}\p{Zp}"\\$%[\]]+$/u.test(key);

  // Every other key needs no change.
  const keys = times(1000, (n) => (n % 2 ? `web.${n} (canary)` : `web-server-${n}`));
  const others = times(1000, (n) => (n % 2 ? `café ${n} (東京)` : `café-${n}-東京`));
  const addresses = keys.map((key) => `module.site.aws_instance.web["${key}"]`);
  const long = [keys.join("").repeat(64)];
  const row = (name, size, inputs, calls, theirs) => {
    const work = `${name}, ${size}`;
    return { work, calls, inputs, ours: marker[name], peer: "a regular expression", theirs };
  };

  yield row("encode", "short keys", keys, 1_000_000, encode);
  yield row("encode", "short keys beyond ASCII", others, 100_000, encode);
  yield row("encode", "1 MB", long, 3, encode);
  for (const [name, theirs, prepare] of [
    ["decode", decode, encode],
    ["escapeKey", escapeKey, String],
    ["unescapeKey", unescapeKey, escapeKey],
    ["isValid", isValid, String],
  ]) {
    yield row(name, "short keys", keys.map(prepare), 100_000, theirs);
    yield row(name, "1 MB", long.map(prepare), 3, theirs);
  }
  yield row("escapeAddress", "short addresses", addresses, 50_000, escapeAddress);
  yield {
    work: "markerFor, splitMarker, joinMarker, matches and unescapeAddress in turn",
    calls: 10_000,
    inputs: addresses,
    ours(address) {
      const joined = marker.joinMarker(marker.splitMarker(marker.markerFor(address)));
      return marker.matches(joined, address) && marker.unescapeAddress(joined);
    },
    expected: (address) => address,
  };
}

function* selectRows({ select, render }) {
  const record = (n) => ({ name: `web-${n}`, port: 8000 + n, tags: { tier: "front" } });
  const small = times(100, (n) => JSON.stringify(record(n)));
  const records = times(50_000, record);
  const large = [JSON.stringify(records)];
  const yaml = ({ name, port }) => `- name: ${name}\n  port: ${port}\n  tags:\n    tier: front\n`;
  const row = (work, inputs, calls, selectors, pick) => {
    const ours = (text) => select(text, selectors).value;
    return { work, calls, inputs, ours, peer: "JSON.parse", theirs: (it) => pick(JSON.parse(it)) };
  };

  yield row("select a field, 50 bytes", small, 100_000, "tags.tier", (it) => it.tags.tier);
  yield row("select a field, 3 MB", large, 2, "49999.name", (it) => it[49_999].name);
  yield row("select all, 3 MB", large, 1, [], (it) => it);
  const some = records.slice(0, 10_000);
  yield {
    work: "select a field, 0.5 MB of YAML",
    calls: 1,
    inputs: [some.map(yaml).join("")],
    ours: (text) => select(text, "9999.name").value,
    expected: () => "web-9999",
  };
  yield {
    work: "render 0.5 MB of YAML",
    calls: 1,
    inputs: [select(JSON.stringify(some))],
    ours: (result) => render(result, "yaml"),
    expected: () => some.map(yaml).join(""),
  };
}

function* kclRows({ evaluate }) {
  const program = (count) => `schema Host:
    name: str
    port: int = 80
    url: str = "http://\${name}:\${port}"
    check:
        port > 0
hosts = [Host {name = "h\${i}", port = i + 1} for i in range(${count})]
`;
  const host = (n) => ({ name: `h${n}`, port: n + 1, url: `http://h${n}:${n + 1}` });
  for (const [work, count, calls] of [
    ["evaluate, one instance", 1, 1000],
    ["evaluate, 10,000 instances", 10_000, 1],
  ]) {
    yield {
      work,
      calls,
      inputs: [{ files: { "main.k": program(count) }, entry: "main.k" }],
      ours: (request) => evaluate(request).value,
      expected: () => ({ hosts: times(count, host) }),
    };
  }
}
