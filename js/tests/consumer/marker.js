import { equal, throws } from "./expect.js";

export function markerChecks(marker) {
  const { MarkerError } = marker;
  return {
    "keys are checked and described"() {
      equal(["a b", "a$", ""].map(marker.isValid), [true, false, false]);
      equal(marker.invalidChar("a") === undefined, true);
      equal(["a$", "", "\0"].map(marker.invalidChar), ["$", undefined, "\0"]);
      equal(marker.firstEncodeChar("é😀("), "😀");
      equal(["(", "\0"].map(marker.describeChar), ['"(" (U+0028)', "U+0000"]);
      throws(() => marker.checkKey("a$"), MarkerError, /^MarkerError: .*U\+0024/);
      equal([marker.EXCLUDED, marker.EXTRAS, marker.INTRODUCER], ['"\\$%[]', "+-=_/@.:", "+"]);
      throws(() => marker.describeChar("ab"), TypeError, /one code point/);
    },
    "decode inverts encode"() {
      equal(marker.encode("a+(😀"), "a+++000028+01F600");
      for (const key of ["", "a+(😀", "\ufeffa", "\ufffd", "\0", "é".repeat(100_000)]) {
        equal(marker.decode(marker.encode(key)), key);
      }
    },
    "text of any length crosses whole, while memory grows"() {
      const lengths = [...Array(70).keys(), 511, 512, 513, 1025, 300_000, 3, 1_000_000, 41];
      const spellings = { a: "a", "(": "+000028", é: "é", "\u0161": "\u0161", "😀": "+01F600" };
      for (const length of lengths) {
        for (const [character, spelling] of Object.entries(spellings)) {
          const key = `${character.repeat(length)}+`;
          const encoded = marker.encode(key);
          equal(encoded === `${spelling.repeat(length)}++`, true, `${length} of ${character}`);
          equal(marker.decode(encoded) === key, true, `${length} of ${character}`);
        }
        throws(() => marker.encode(`${"a".repeat(length)}\ud800`), TypeError, /lone surrogate/);
      }
      const key = "é".repeat(2_000_000);
      equal(marker.matches(`t.n:${key}`, `t.n["${key}"]`), true);
    },
    "a leading U+FEFF is kept"() {
      for (const name of ["decode", "unescapeKey", "escapeAddress"]) {
        equal(marker[name]("\ufeffa"), "\ufeffa", name);
      }
      equal(marker.invalidChar("\ufeff"), "\ufeff");
      equal(marker.joinMarker({ "tofu-address": "\ufeffa" }), "\ufeffa");
    },
    "an address goes to tags and back"() {
      const address = `module.m["x.y"].aws_eip.nat["${"k".repeat(300)}"]`;
      const tags = marker.splitMarker(marker.markerFor(address));
      equal(Object.keys(tags), ["tofu-address", "tofu-address-2"]);
      const value = marker.joinMarker(tags);
      equal(value, `module.m:x@dy.aws_eip.nat:${"k".repeat(300)}`);
      equal(marker.unescapeAddress(value), address);
      equal(marker.matches(value, address), true);
      equal(marker.parseSlot("4294967295"), 4294967295);
    },
    "an address may be as Gabion prints it"() {
      const address = "resource.net['eu']/resource.page['a.b']";
      equal(marker.tofuAddress(address), 'module.net["eu"].resource.page["a.b"]');
      equal(marker.markerFor(address), "module.net:eu.resource.page:a@db");
      throws(() => marker.checkEstate("Prod"), MarkerError, /lower-case letter/);
    },
    "tags that cannot be written or read are errors"() {
      throws(() => marker.markerFor(`a.b["${"😀".repeat(147)}"]`), MarkerError, /1,?024/);
      throws(() => marker.joinMarker({ "tofu-address-2": "x" }), MarkerError, /tofu-address/);
      throws(() => marker.joinMarker(new Map()), TypeError, /plain object, not Map/);
      throws(() => marker.joinMarker({ "tofu-address": 1 }), TypeError, /not number/);
    },
    "every function refuses non-strings and lone surrogates"() {
      for (const [name, call] of Object.entries(marker)) {
        if (typeof call !== "function" || call === MarkerError) continue;
        for (const bad of [undefined, null, 1, ["a"]]) {
          throws(() => call(bad, "a"), TypeError, /must be/);
        }
        for (const lone of ["\ud800", "a\udc00", "\udc00\ud800"]) {
          const argument = name === "joinMarker" ? { "tofu-address": lone } : lone;
          throws(() => call(argument, "a"), TypeError, /lone surrogate/);
        }
      }
      throws(() => marker.matches("a", "\ud800"), TypeError, /declared has a lone/);
    },
  };
}
