// What every entry needs where JavaScript meets WebAssembly.

/** The entry's own module, which `assemble.js` puts in place. Hex gzips smaller than Base64. */
declare const WASM_HEX: string;

/**
 * The bytes of the entry's WebAssembly. They are embedded, because a separate file would need an
 * asynchronous start in browsers and a setting in each bundler.
 */
export function embeddedModule(): Uint8Array<ArrayBuffer> {
  return fromHex(WASM_HEX);
}

export function fromHex(hex: string): Uint8Array<ArrayBuffer> {
  const digit = (index: number): number => {
    const code = hex.charCodeAt(index);
    return code < 0x61 ? code - 0x30 : code - 0x61 + 10;
  };
  const bytes = new Uint8Array(hex.length / 2);
  for (let index = 0; index < bytes.length; index++) {
    bytes[index] = digit(2 * index) * 16 + digit(2 * index + 1);
  }
  return bytes;
}

/** Refuses what would not reach Rust unchanged: a lone surrogate would arrive as U+FFFD. */
export function checkedString(value: unknown, name: string): string {
  if (typeof value !== "string") throw wrongType(name, "a string", value);
  // This is far quicker than the search, but browsers from before 2023 lack it.
  if (value.isWellFormed?.()) return value;
  const lone = /\p{Surrogate}/u.exec(value);
  if (lone) {
    const unit = lone[0].charCodeAt(0).toString(16).toUpperCase();
    throw new TypeError(`${name} has a lone surrogate, U+${unit}, at index ${lone.index}`);
  }
  return value;
}

/** Refuses anything but an object of named members, such as an array or a `Map`. */
export function checkedRecord(value: unknown, name: string): Readonly<Record<string, unknown>> {
  if (kindOf(value) !== "Object") throw wrongType(name, "a plain object", value);
  return value as Record<string, unknown>;
}

/** Refuses a member that is not among `names`, which is most likely misspelt. */
export function checkedMembers(
  value: unknown,
  name: string,
  names: readonly string[],
): Readonly<Record<string, unknown>> {
  const record = checkedRecord(value, name);
  const stray = Object.keys(record).find((key) => !names.includes(key));
  if (stray === undefined) return record;
  const known = new Intl.ListFormat("en-GB").format(names.map((key) => JSON.stringify(key)));
  throw new TypeError(`${name} has no member ${JSON.stringify(stray)}, only ${known}`);
}

export function checkedStrings(value: unknown, name: string): string[] {
  if (!Array.isArray(value)) throw wrongType(name, "an array", value);
  // Unlike `map`, this visits the holes of a sparse array.
  return Array.from(value, (item, index) => checkedString(item, `${name}[${index}]`));
}

export function checkedSelectors(selectors: unknown): string[] {
  if (typeof selectors === "string") return [checkedString(selectors, "selectors")];
  if (!Array.isArray(selectors)) throw wrongType("selectors", "a string or an array", selectors);
  return checkedStrings(selectors, "selectors");
}

export function checkedPath(path: string): string {
  if (path.split("/").some((part) => ["", ".", ".."].includes(part))) {
    const rule = 'be relative, with no "." or ".." part';
    throw new TypeError(`the path ${JSON.stringify(path)} in files must ${rule}`);
  }
  return checkedString(path, "a path in files");
}

/**
 * Refuses what `JSON.stringify` would change or drop, but for a member that is `undefined`. With
 * `takesBigInt`, one is written with all its digits.
 */
export function checkedJson(value: unknown, name: string, takesBigInt = false): string {
  // No other string has a lone surrogate, so this one marks the digits.
  const mark = "\ud800";
  const json = JSON.stringify(value, function (this: Record<string, unknown>, key: string) {
    const part = this[checkedString(key, `a key in ${name}`)];
    if (typeof part === "string") return checkedString(part, name);
    if (typeof part === "bigint" && takesBigInt) return `${mark}${part}`;
    const isAbsent = part === undefined && !Array.isArray(this);
    const isData = ["null", "boolean", "Array", "Object"].includes(kindOf(part));
    if (isAbsent || isData || Number.isFinite(part)) return part;
    if (typeof part === "number") throw new TypeError(`${name} must be JSON data, not ${part}`);
    throw wrongType(name, "JSON data", part);
  });
  return json?.replace(/"\\ud800(-?\d+)"/g, "$1");
}

export function wrongType(name: string, expected: string, value: unknown): TypeError {
  return new TypeError(`${name} must be ${expected}, not ${kindOf(value)}`);
}

/** Names a value's type. Unlike `instanceof`, it also works for values of another realm. */
export function kindOf(value: unknown): string {
  if (value === null) return "null";
  if (typeof value !== "object") return typeof value;
  const tag = Object.prototype.toString.call(value);
  return tag === "[object Object]" ? "Object" : tag.slice("[object ".length, -1);
}
