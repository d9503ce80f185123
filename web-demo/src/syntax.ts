// Colours only. Whether text is valid is for the engine to say.

import {
  HighlightStyle,
  StreamLanguage,
  type StringStream,
  syntaxHighlighting,
} from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { tags } from "@lezer/highlight";

type Rules = [pattern: RegExp, token: string | null][];

const NUMBER: Rules[number] = [/^-?\d+(\.\d+)?\b/, "number"];

const UB: Rules = [
  [/^#.*/, "comment"],
  [/^@[\w-]+/, "keyword"],
  [/^[a-z][\w-]*(?=:)/i, "propertyName"],
  [/^(true|false|null)(?![\w-])/, "number"],
  [/^(if|then|else|for|in|when)(?![\w-])/, "keyword"],
  [/^(input|local|asset|resource|data-source|action)(?![\w-])/, "typeName"],
  [
    /^(string|integer|number|boolean|opaque|list|map|tuple|object|open|optional)(?![\w-])/,
    "typeName",
  ],
  [/^[a-z][\w-]*\.[\w-]+(?= *[{(])/i, "typeName"],
  [/^\.?[a-z][\w-]*/i, null],
  NUMBER,
];

/** JSON, YAML and KCL are alike enough to share their rules. */
const DATA: Rules = [
  [/^#.*/, "comment"],
  [/^("(\\.|[^"\\])*"|[a-z_][\w.-]*)(?=\??:| =)/i, "propertyName"],
  [/^("(\\.|[^"\\])*"|'[^']*')/, "string"],
  [/^(true|false|null|True|False|None)\b/, "number"],
  [/^(schema|import|lambda|if|elif|else|for|in|and|or|not)(?![\w-])/, "keyword"],
  [/^[a-z_][\w.-]*/i, null],
  NUMBER,
];

function readToken(stream: StringStream, rules: Rules): string | null {
  const rule = rules.find(([pattern]) => stream.match(pattern));
  if (!rule) stream.next();
  return rule?.[1] ?? null;
}

interface Quoting {
  quote: string;
  hasSlots: boolean;
  isInSlot: boolean;
}

function readUb(stream: StringStream, state: Quoting): string | null {
  if (stream.sol() && state.quote === "'") Object.assign(state, { quote: "", isInSlot: false });
  if (state.isInSlot) {
    state.isInSlot = !stream.match("}}");
    if (!state.isInSlot) return "keyword";
    return stream.match(/^'[^']*'/) ? "string" : readToken(stream, UB);
  }
  if (!state.quote) {
    if (!stream.match(/^\$?('''|')/)) return readToken(stream, UB);
    state.hasSlots = stream.current().startsWith("$");
    state.quote = stream.current().replace("$", "");
  } else if (state.hasSlots && stream.match("{{")) {
    state.isInSlot = true;
    return "keyword";
  } else if (stream.match(state.quote)) {
    state.quote = "";
  } else if (state.quote !== "'" || !stream.match(/^\\./)) {
    stream.next();
  }
  return "string";
}

const languageData = { commentTokens: { line: "#" } };
const ub = StreamLanguage.define<Quoting>({
  startState: () => ({ quote: "", hasSlots: false, isInSlot: false }),
  token: readUb,
  languageData,
});
const data = StreamLanguage.define({ token: (stream) => readToken(stream, DATA), languageData });

const kinds = ["comment", "keyword", "propertyName", "typeName", "number", "string"] as const;
const colours = syntaxHighlighting(
  HighlightStyle.define(kinds.map((kind) => ({ tag: tags[kind], class: `token-${kind}` }))),
);

export function highlighting(path: string): Extension {
  if (path.endsWith(".ub")) return [ub, colours];
  return /\.(json|ya?ml|k|kcl)$/.test(path) ? [data, colours] : [];
}
