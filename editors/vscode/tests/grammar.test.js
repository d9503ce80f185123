// Reads text with the grammar, through the libraries that VS Code itself uses.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";

const root = new URL("../../../", import.meta.url);
const read = (path) => readFileSync(new URL(path, root), "utf8");

await oniguruma.loadWASM(
  readFileSync(new URL(import.meta.resolve("vscode-oniguruma/release/onig.wasm"))),
);
const grammar = await new textmate.Registry({
  onigLib: oniguruma,
  loadGrammar: async () => JSON.parse(read("editors/vscode/syntaxes/gabion.tmLanguage.json")),
}).loadGrammar("source.gabion");

/** Each token is its text and its innermost scope. Nothing may be left open at the end. */
function tokens(source) {
  let state = textmate.INITIAL;
  const all = source.split("\n").flatMap((line) => {
    const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
    state = ruleStack;
    return tokens.map(({ startIndex, endIndex, scopes }) => [
      line.slice(startIndex, endIndex).trim(),
      scopes.at(-1).replace(/\.gabion$/, ""),
    ]);
  });
  assert.equal(state.depth, 1, `something is left open in:\n${source}`);
  return all;
}

function assertScopes(source, expected) {
  const found = tokens(source);
  const scopeOf = (text) => found.find((token) => token[0] === text)?.[1];
  const scopes = Object.keys(expected).map((text) => [text, scopeOf(text)]);
  assert.deepEqual(Object.fromEntries(scopes), expected, source);
}

test("a node has a name, an alias, a kind and meta keys", () => {
  assertScopes("my-page: std.fs-file { @for-each: input.pages, when: @each.key } # it's so", {
    "my-page": "support.type.property-name",
    std: "entity.name.namespace",
    "fs-file": "entity.name.type",
    "@for-each": "keyword.other.meta",
    input: "variable.language",
    pages: "variable.other.property",
    when: "support.type.property-name",
    "@each": "variable.language",
    "# it's so": "comment.line.number-sign",
  });
  assertScopes("page: resource { inputs: { a: { type: list(string) } } }", {
    resource: "storage.type",
    list: "support.type",
    string: "support.type",
  });
});

test("a keyword is a whole name, and no member", () => {
  assertScopes("[ for in-use in local.if : @core.to-json(in-use?.null ?? 2.5) when true ]", {
    for: "keyword.control",
    "in-use": "variable.other",
    in: "keyword.control",
    if: "variable.other.property",
    "to-json": "support.function",
    null: "variable.other.property",
    "??": "keyword.operator",
    2.5: "constant.numeric",
    true: "constant.language",
  });
  assertScopes("if n-1 then std.join(x) else {}", {
    "n-1": "variable.other",
    else: "keyword.control",
    join: "entity.name.function",
  });
});

test("each form of string ends where the language says", () => {
  const after = { after: "variable.other" };
  assertScopes(String.raw`'a # {{ b }}\'\q' after`, {
    "a # {{ b }}": "string.quoted.single",
    "\\'": "constant.character.escape",
    "\\": "invalid.illegal.escape",
    ...after,
  });
  assertScopes(String.raw`'''C:\temp 'x'''' after`, {
    "C:\\temp 'x'": "string.quoted.triple",
    ...after,
  });
  assertScopes("'' after", after);
  assertScopes("'never closed\nafter", after);
  assertScopes("$'{{ never closed\nafter", after);
  assertScopes('"text" after', { '"text"': "invalid.illegal.double-quote", ...after });
  for (const mode of ["|", ">", "\\", "|-", ">-", "\\-"]) {
    const block = `'''${mode}\n  a ''' # {{ b }}\n  '''c\n  ''', after`;
    const text = "string.unquoted.block";
    assertScopes(block, { "a ''' # {{ b }}": text, "'''c": text, ...after });
    assertScopes(`$${block}`, {
      "'''c": "string.interpolated.block",
      b: "variable.other",
      ...after,
    });
  }
});

test("a slot holds an expression and a format", () => {
  for (const quotes of ["'", "'''"]) {
    const inside = String.raw`{{ n:%03d }} \{{ plain }} {{ f({ a: { b: '}}' }}) ?? last }}`;
    assertScopes(`$${quotes}${inside}${quotes} after`, {
      n: "variable.other",
      "%03d": "constant.other.placeholder",
      "\\{{": "constant.character.escape",
      "plain }}": `string.interpolated.${quotes === "'" ? "single" : "triple"}`,
      last: "variable.other",
      after: "variable.other",
    });
  }
});

test("every word of every example has a scope, and none is invalid", () => {
  const listed = execFileSync("git", ["ls-files", "*examples/*.ub"], {
    cwd: root,
    encoding: "utf8",
  });
  const manual = [...read("docs/language.md").matchAll(/^```ub\n(.*?)^```/gms)]
    .map(([, block]) => block.replace(/^.*# error:.*$/gm, ""))
    .filter((block) => !/^# [\w/.]+\.(yaml|j2|txt)\n/.test(block));
  const sources = [...listed.trim().split("\n").map(read), ...manual];
  assert.ok(sources.length > 40);
  for (const source of sources) {
    const isWrong = ([text, scope]) =>
      scope.startsWith("invalid") || (scope === "source" && /[^\s{}[\](),:]/.test(text));
    assert.deepEqual(tokens(source).filter(isWrong), [], source);
  }
});

test("a word takes in hyphens and an at sign", () => {
  const { wordPattern } = JSON.parse(read("editors/vscode/language-configuration.json"));
  const words = "@for-each: data-source.a-1['b'] - 2.5".match(new RegExp(wordPattern, "g"));
  assert.deepEqual(words, ["@for-each", "data-source", "a-1", "b", "2.5"]);
});
