import * as wasm from "../generated/marker/bindings.js";
import { checkedRecord, checkedString, embeddedModule } from "./boundary.js";
import { bufferOf } from "./buffer.js";

const { put, putField, take } = bufferOf(wasm.initSync({ module: embeddedModule() }));

/** A key, an address or a set of tags was refused. */
export class MarkerError extends Error {
  override name = "MarkerError";
}

const constants = answers(wasm.constant) as [string, string, string, ...string[]];

/** The printable characters that a key cannot hold. */
export const EXCLUDED: string = constants[0];

/** The punctuation that AWS allows in a tag value. */
export const EXTRAS: string = constants[1];

/** The character that opens an escape of `encode`. */
export const INTRODUCER: string = constants[2];

/** The tags that hold a marker, in order. Whoever rewrites a marker deletes those left unused. */
export const ADDRESS_TAGS: readonly string[] = Object.freeze(constants.slice(3));

/** Whether a key can become part of a marker. `checkKey` says why not. */
export function isValid(key: string): boolean {
  return wasm.is_valid(put(key, "key"));
}

/** The first character that makes a key invalid. The empty key is invalid without having one. */
export function invalidChar(key: string): string | undefined {
  return wasm.invalid_char(put(key, "key"));
}

/** Whether `encode` changes a key. */
export function needsEncode(key: string): boolean {
  return wasm.needs_encode(put(key, "key"));
}

/** The first character of a key that `encode` changes. */
export function firstEncodeChar(key: string): string | undefined {
  return wasm.first_encode_char(put(key, "key"));
}

/** Doubles `+`, and writes what AWS refuses as `+` and six hex digits. It does not check the key. */
export function encode(key: string): string {
  return answerOr(key, wasm.encode(put(key, "key")));
}

/** Reverses `encode`. A `+` that opens no escape stands for itself. */
export function decode(encoded: string): string {
  return answerOr(encoded, wasm.decode(put(encoded, "encoded")));
}

/** `encode`, then `@` as `@@`, `.` as `@d` and `:` as `@c`. It does not check the key. */
export function escapeKey(key: string): string {
  return answerOr(key, wasm.escape_key(put(key, "key")));
}

/** Reverses `escapeKey`. */
export function unescapeKey(escaped: string): string {
  return answerOr(escaped, wasm.unescape_key(put(escaped, "escaped")));
}

/** Turns each `[2]` or `["key"]` into `:` and the escaped key. `markerFor` also checks them. */
export function escapeAddress(address: string): string {
  return answerOr(address, wasm.escape_address(put(address, "address")));
}

/** The address that a marker names, for display, if it names one. */
export function unescapeAddress(marker: string): string | undefined {
  return answerOr(undefined, wasm.unescape_address(put(marker, "marker")));
}

/** Whether text has a marker's shape, and at most 1,024 characters. */
export function isWellFormed(marker: string): boolean {
  return wasm.is_well_formed(put(marker, "marker"));
}

/** Whether a name is `[a-z][a-z0-9-]{0,127}`. */
export function isValidEstate(name: string): boolean {
  return wasm.is_valid_estate(put(name, "name"));
}

/** Throws a `MarkerError` that says what an estate's name is, unless this is one. */
export function checkEstate(name: string): void {
  answerOr(undefined, wasm.check_estate(put(name, "name")));
}

/** Reads a `tofu-slot` tag: 0 to 4294967295, with no sign or leading zero. */
export function parseSlot(value: string): number | undefined {
  return wasm.parse_slot(put(value, "value"));
}

/** Throws a `MarkerError` that says why a key is not valid, unless it is. */
export function checkKey(key: string): void {
  answerOr(undefined, wasm.check_key(put(key, "key")));
}

/** Names one character for a message, as in `"(" (U+0028)` or `U+00A0`. */
export function describeChar(character: string): string {
  if ([...checkedString(character, "character")].length !== 1) {
    throw new TypeError("character must be a string of exactly one code point");
  }
  return take(wasm.describe_char(character));
}

/**
 * Respells an address that Gabion prints, such as `resource.page['en']`, in OpenTofu's syntax. Any
 * other text stays as it is.
 *
 * @throws {MarkerError} If one of its keys is invalid.
 */
export function tofuAddress(address: string): string {
  return answerOr(address, wasm.tofu_address(put(address, "address")));
}

/**
 * The marker to write for an address such as `resource.page['en']` or `aws_eip.nat["a.b"]`.
 *
 * @throws {MarkerError} If a key is invalid, the address malformed or the marker too long.
 */
export function markerFor(address: string): string {
  return answerOr(address, wasm.marker_for(put(address, "address")));
}

/** Whether the marker `observed` on a resource names the `declared` address. */
export function matches(observed: string, declared: string): boolean {
  const end = put(observed, "observed");
  return wasm.matches(end, put(declared, "declared", end));
}

/**
 * Cuts a marker into as many of the `ADDRESS_TAGS` as it needs.
 *
 * @throws {MarkerError} If the marker is not well-formed.
 */
export function splitMarker(marker: string): Record<string, string> {
  const chunks = answers((index) => wasm.marker_chunk(put(marker, "marker"), index));
  return Object.fromEntries(chunks.map((chunk, index) => [ADDRESS_TAGS[index], chunk]));
}

/**
 * Joins the `ADDRESS_TAGS` among a resource's tags, if it has some.
 *
 * @throws {MarkerError} If one follows another that is absent.
 */
export function joinMarker(tags: Readonly<Record<string, string | undefined>>): string | undefined {
  const record = checkedRecord(tags, "tags");
  // All are read first, since a getter could use the buffer too.
  const values = ADDRESS_TAGS.map((name) => record[name]);
  const end = ADDRESS_TAGS.reduce((offset, name, index) => {
    if (values[index] === undefined) return offset;
    return putField(values[index], `tags["${name}"]`, putField(name, "name", offset));
  }, 0);
  return answerOr(undefined, wasm.join_marker(end));
}

/** Rust gives the length of its text, -1 for none or no change, or `~length` for an error. */
function answerOr<T>(otherwise: T, answer: number): string | T {
  if (answer < -1) throw new MarkerError(take(~answer));
  return answer < 0 ? otherwise : take(answer);
}

/** Asks for 0, 1 and so on, until there is no text. */
function answers(ask: (index: number) => number): string[] {
  const texts: string[] = [];
  for (;;) {
    const text = answerOr(undefined, ask(texts.length));
    if (text === undefined) return texts;
    texts.push(text);
  }
}
