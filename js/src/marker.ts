import * as wasm from "../generated/marker/bindings.js";
import { checkedRecord, checkedString, embeddedModule } from "./boundary.js";

wasm.initSync({ module: embeddedModule() });

/** A key, an address or a set of tags was refused. */
export class MarkerError extends Error {
  override name = "MarkerError";
}

const constants = wasm.constants() as [string, string, string];

/** The printable characters that a key cannot hold. */
export const EXCLUDED: string = constants[0];

/** The punctuation that AWS allows in a tag value. */
export const EXTRAS: string = constants[1];

/** The character that opens an escape of `encode`. */
export const INTRODUCER: string = constants[2];

/** The tags that hold a marker, in order. Whoever rewrites a marker deletes those left unused. */
export const ADDRESS_TAGS: readonly string[] = Object.freeze(wasm.address_tags());

/** Whether a key can become part of a marker. `checkKey` says why not. */
export function isValid(key: string): boolean {
  return wasm.is_valid(checkedString(key, "key"));
}

/** The first character that makes a key invalid. The empty key is invalid without having one. */
export function invalidChar(key: string): string | undefined {
  return wasm.invalid_char(checkedString(key, "key"));
}

/** Whether `encode` changes a key. */
export function needsEncode(key: string): boolean {
  return wasm.needs_encode(checkedString(key, "key"));
}

/** The first character of a key that `encode` changes. */
export function firstEncodeChar(key: string): string | undefined {
  return wasm.first_encode_char(checkedString(key, "key"));
}

/** Doubles `+`, and writes what AWS refuses as `+` and six hex digits. It does not check the key. */
export function encode(key: string): string {
  return wasm.encode(checkedString(key, "key"));
}

/** Reverses `encode`. A `+` that opens no escape stands for itself. */
export function decode(encoded: string): string {
  return wasm.decode(checkedString(encoded, "encoded"));
}

/** `encode`, then `@` as `@@`, `.` as `@d` and `:` as `@c`. It does not check the key. */
export function escapeKey(key: string): string {
  return wasm.escape_key(checkedString(key, "key"));
}

/** Reverses `escapeKey`. */
export function unescapeKey(escaped: string): string {
  return wasm.unescape_key(checkedString(escaped, "escaped"));
}

/** Turns each `[2]` or `["key"]` into `:` and the escaped key. `markerFor` also checks them. */
export function escapeAddress(address: string): string {
  return wasm.escape_address(checkedString(address, "address"));
}

/** The address that a marker names, for display, if it names one. */
export function unescapeAddress(marker: string): string | undefined {
  return wasm.unescape_address(checkedString(marker, "marker"));
}

/** Whether text has a marker's shape, and at most 1,024 characters. */
export function isWellFormed(marker: string): boolean {
  return wasm.is_well_formed(checkedString(marker, "marker"));
}

/** Whether a name is `[a-z][a-z0-9-]{0,127}`. */
export function isValidEstate(name: string): boolean {
  return wasm.is_valid_estate(checkedString(name, "name"));
}

/** Reads a `tofu-slot` tag: 0 to 4294967295, with no sign or leading zero. */
export function parseSlot(value: string): number | undefined {
  return wasm.parse_slot(checkedString(value, "value"));
}

/** Throws a `MarkerError` that says why a key is not valid, unless it is. */
export function checkKey(key: string): void {
  withErrorClass(() => wasm.check_key(checkedString(key, "key")));
}

/** Names one character for a message, as in `"(" (U+0028)` or `U+00A0`. */
export function describeChar(character: string): string {
  if ([...checkedString(character, "character")].length !== 1) {
    throw new TypeError("character must be a string of exactly one code point");
  }
  return wasm.describe_char(character);
}

/**
 * The marker to write for an address such as `aws_eip.nat["a.b"]`.
 *
 * @throws {MarkerError} If a key is invalid, the address malformed or the marker too long.
 */
export function markerFor(address: string): string {
  return withErrorClass(() => wasm.marker_for(checkedString(address, "address")));
}

/** Whether the marker `observed` on a resource names the `declared` address. */
export function matches(observed: string, declared: string): boolean {
  return wasm.matches(checkedString(observed, "observed"), checkedString(declared, "declared"));
}

/**
 * Cuts a marker into as many of the `ADDRESS_TAGS` as it needs.
 *
 * @throws {MarkerError} If the marker is not well-formed.
 */
export function splitMarker(marker: string): Record<string, string> {
  const chunks = withErrorClass(() => wasm.split_marker(checkedString(marker, "marker")));
  return Object.fromEntries(chunks.map((chunk, index) => [ADDRESS_TAGS[index], chunk]));
}

/**
 * Joins the `ADDRESS_TAGS` among a resource's tags, if it has some.
 *
 * @throws {MarkerError} If one follows another that is absent.
 */
export function joinMarker(tags: Readonly<Record<string, string | undefined>>): string | undefined {
  const record = checkedRecord(tags, "tags");
  const names = ADDRESS_TAGS.filter((name) => record[name] !== undefined);
  const values = names.map((name) => checkedString(record[name], `tags["${name}"]`));
  return withErrorClass(() => wasm.join_marker(names, values));
}

/** Rust throws an error's message. */
function withErrorClass<T>(call: () => T): T {
  try {
    return call();
  } catch (thrown) {
    throw typeof thrown === "string" ? new MarkerError(thrown) : thrown;
  }
}
