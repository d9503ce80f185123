import * as wasm from "../generated/select/bindings.js";
import { checkedRecord, checkedSelectors, embeddedModule, kindOf, wrongType } from "./boundary.js";
import { bufferOf } from "./buffer.js";

const { put, putBytes, putField, take } = bufferOf(wasm.initSync({ module: embeddedModule() }));

/** A value as `JSON.parse` gives it. */
export type Value = null | boolean | number | string | Value[] | { [key: string]: Value };

/** A way to print a result. */
export type Format = "json" | "yaml" | "raw";

export interface SelectOptions {
  /** The syntax of the text. By default it is told from the text. */
  readonly input?: "json" | "yaml" | undefined;
}

/** What was selected. It is plain data, which can be stored or posted to a worker. */
export interface Result {
  /** The JavaScript value, which rounds long numbers and puts integer-like keys first. */
  readonly value: Value;
  /** Whether the value is neither a list nor an object, so that `raw` can print it. */
  readonly scalar: boolean;
  /** The exact value as JSON, with the document's key order and number text. `render` reads it. */
  readonly json: string;
}

/** The text, a selector or a format was refused. */
export class SelectError extends Error {
  override name = "SelectError";
}

/** A selector leads to nothing. The message lists what is there instead. */
export class NoSuchFieldError extends SelectError {
  override name = "NoSuchFieldError";
}

/** The formats that `render` knows. */
export const formats: readonly Format[] = Object.freeze(wasm.formats() as Format[]);

/**
 * Reads JSON or YAML, and picks values by dotted paths such as `pools.0.name` or `tags["a.b"]`.
 * No selector gives the whole document, and several give an object keyed by selector.
 *
 * @param text A string, or a file's bytes in UTF-8, or in UTF-16 with a byte-order mark.
 * @throws {NoSuchFieldError} If a selector leads to nothing.
 * @throws {SelectError} If the text or a selector is malformed.
 */
export function select(
  text: string | Uint8Array | ArrayBuffer,
  selectors: string | readonly string[] = [],
  options?: SelectOptions,
): Result {
  const source = checkedText(text);
  const paths = checkedSelectors(selectors);
  const input = options === undefined ? wasm.Input.Detect : checkedInput(options);
  const textEnd = typeof source === "string" ? put(source, "text") : putBytes(source);
  let end = textEnd;
  for (const path of paths) end = putField(path, "selectors", end);
  const json = take(withErrorClasses(() => wasm.select(textEnd, end, input)));
  const value: Value = JSON.parse(json);
  return Object.freeze({ value, scalar: value === null || typeof value !== "object", json });
}

/**
 * Prints a result with the document's key order and number text.
 *
 * @throws {SelectError} If the format is unknown, or is `raw` and the result is not a scalar.
 */
export function render(result: Result, format: Format = "json"): string {
  const { json } = checkedRecord(result, "result");
  const formatEnd = put(format, "format");
  return take(withErrorClasses(() => wasm.render(formatEnd, put(json, "result.json", formatEnd))));
}

function checkedText(text: unknown): string | Uint8Array {
  if (typeof text === "string") return text;
  if (kindOf(text) === "Uint8Array") return text as Uint8Array;
  if (kindOf(text) === "ArrayBuffer") return new Uint8Array(text as ArrayBuffer);
  throw wrongType("text", "a string, a Uint8Array or an ArrayBuffer", text);
}

function checkedInput(options: unknown): wasm.Input {
  const { input, ...others } = checkedRecord(options, "options");
  const [unknown] = Object.keys(others);
  if (unknown !== undefined) {
    throw new TypeError(`there is no option ${JSON.stringify(unknown)}; the only one is "input"`);
  }
  if (input === undefined) return wasm.Input.Detect;
  if (input === "json") return wasm.Input.Json;
  if (input === "yaml") return wasm.Input.Yaml;
  throw new TypeError('options.input must be "json" or "yaml"');
}

/** Rust throws a pair of an error's kind and its message. */
function withErrorClasses<T>(call: () => T): T {
  try {
    return call();
  } catch (thrown) {
    if (!Array.isArray(thrown)) throw thrown;
    const [kind, message] = thrown as [string, string];
    throw kind === "no-such-field" ? new NoSuchFieldError(message) : new SelectError(message);
  }
}
