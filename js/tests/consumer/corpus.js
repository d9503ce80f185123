import { equal, throws } from "./expect.js";

export function corpusChecks(marker, { keys, decode, addresses, classes }) {
  const described = (char) => (char === undefined ? null : marker.describeChar(char));
  const codePoint = (char) => (char === undefined ? null : char.codePointAt(0));
  // The corpus words a real NUL as an empty key, and Gabion tells the two apart.
  const wording = (code, text) => (code === 0 ? "U+0000" : text);
  const sorted = (tags) => Object.entries(tags).sort();

  const gather = (tags) => {
    try {
      return [marker.joinMarker(tags) ?? "", false];
    } catch (error) {
      if (error instanceof marker.MarkerError) return ["", true];
      throw error;
    }
  };

  // Each gives what was found, and what is expected.
  const operations = {
    escape_key: (c) => [marker.escapeKey(c.key), c.escaped],
    unescape_key: (c) => [marker.unescapeKey(c.input), c.key],
    escape: (c) => {
      const escaped = marker.escapeAddress(c.address);
      const tags = c.tags && sorted(marker.splitMarker(escaped));
      return [
        [escaped, marker.isWellFormed(escaped), tags],
        [c.escaped, c.well_formed, c.tags && sorted(c.tags)],
      ];
    },
    unescape: (c) => [
      [marker.isWellFormed(c.input), marker.unescapeAddress(c.input) ?? null],
      [c.well_formed, c.address],
    ],
    gather: (c) => [gather(c.tags), [c.value, c.corrupt]],
    matches: (c) => [marker.matches(c.observed, c.declared), c.matches],
    estate: (c) => [marker.isValidEstate(c.estate), c.valid],
    slot: (c) => [marker.parseSlot(c.input) ?? null, c.slot],
  };

  return {
    [`corpus: ${keys.length} keys`]() {
      for (const c of keys) {
        const invalid = marker.invalidChar(c.key);
        const first = marker.firstEncodeChar(c.key);
        equal(marker.isValid(c.key), c.valid, c.name);
        if (c.key === "") {
          // An empty key has no character to name.
          throws(() => marker.checkKey(c.key), marker.MarkerError, /an empty key/);
        } else {
          equal(codePoint(invalid), c.invalid_cp, c.name);
          equal(described(invalid), wording(c.invalid_cp, c.describe), c.name);
        }
        equal(marker.needsEncode(c.key), c.needs_encode, c.name);
        equal(codePoint(first), c.first_encode_cp, c.name);
        equal(described(first), wording(c.first_encode_cp, c.describe_encode), c.name);
        equal(marker.encode(c.key), c.encoded, c.name);
        equal(marker.decode(c.encoded), c.key, c.name);
      }
    },
    [`corpus: ${decode.length} decodings`]() {
      for (const c of decode) equal(marker.decode(c.input), c.decoded, c.name);
    },
    [`corpus: ${addresses.length} addresses`]() {
      for (const c of addresses) equal(...operations[c.op](c), c.name);
    },
    "corpus: both edges of each character range"() {
      const edges = (ranges, has) => {
        for (const [first, last] of ranges) {
          const found = [first - 1, first, last, last + 1].map((c) => has(String.fromCodePoint(c)));
          equal(found, [false, true, true, false], `range from ${first}`);
        }
      };
      edges(classes.encodable, marker.isValid);
      edges(classes.unescaped, (char) => !marker.needsEncode(char));
    },
  };
}
