import { equal, throws } from "./expect.js";

export function selectChecks({ select, render, formats, NoSuchFieldError, SelectError }) {
  return {
    "selectors pick values"() {
      const text = "pools:\r\n- name: é\r\n  tags: {a.b: null}\r\n";
      equal(select(text).value, { pools: [{ name: "é", tags: { "a.b": null } }] });
      equal(select(text, "pools.0.name").value, "é");
      equal(select(text, ['pools.0.tags["a.b"]']).value, null);
      equal(select("[1, 2]", ["1", "0"]).value, { 0: 1, 1: 2 });
      equal(select('{"a": 1}\n{"a": 2}\n', "1.a").value, 2);
      equal([select("null").scalar, select("[]").scalar], [true, false]);
    },
    "render keeps key order and number text"() {
      const big = "123456789012345678901234567890";
      const result = select(`{"b": 1.0, "10": 1e+20, "2": ${big}}`);
      equal(formats, ["json", "yaml", "raw"]);
      equal(render(result), `{\n    "b": 1.0,\n    "10": 1e+20,\n    "2": ${big}\n}\n`);
      equal(render(structuredClone(result), "yaml"), `b: 1.0\n"10": 1e+20\n"2": ${big}\n`);
      equal(render(select("a: 1.0", "a"), "raw"), "1.0");
      equal(render(select('["\\ufeffa"]', "0"), "raw"), "\ufeffa");
    },
    "a key called __proto__ is an ordinary key"() {
      const { value } = select("__proto__: {a: 1}");
      equal([Object.keys(value), "a" in value], [["__proto__"], false]);
    },
    "bytes are read in their own encoding"() {
      const text = "\ufeffa: é\n";
      const utf16 = Uint8Array.from([...text].flatMap((char) => bigEndian(char.charCodeAt(0))));
      for (const input of [text, new TextEncoder().encode(text), utf16, utf16.buffer]) {
        equal(select(input, "a").value, "é");
      }
      throws(() => select(Uint8Array.of(0x61, 0x3a, 0x20, 0xe9)), SelectError, /UTF-8/);
    },
    "texts and selectors of any length cross whole, while memory grows"() {
      for (const length of [1, 39, 40, 41, 2000, 1_000_000, 2]) {
        for (const character of ["a", "é", "ÿ", "😀"]) {
          const key = character.repeat(length);
          const result = select(JSON.stringify({ [key]: key, b: 1 }), [key, "b"]);
          equal(
            result.value[key] === key && result.value.b === 1,
            true,
            `${length} of ${character}`,
          );
          equal(render(result) === result.json, true, `${length} of ${character}`);
        }
      }
      throws(() => select("{}", ""), SelectError, /empty segment/);
    },
    "the syntax can be named"() {
      equal(select("a: 1", [], { input: "yaml" }).value, { a: 1 });
      throws(() => select("a: 1", [], { input: "json" }), SelectError, /line 1/);
      throws(() => select("1", [], { input: "toml" }), TypeError, /"json" or "yaml"/);
    },
    "errors have their own classes"() {
      throws(() => select("kept: 1", "lost"), NoSuchFieldError, /^NoSuchFieldError: .*lost.*kept/s);
      throws(() => select("a: {b: 1}", "a..b"), SelectError, /^SelectError: .*a\.\.b/);
      throws(() => select("a: 1\na: 2"), SelectError, /line 2/);
      throws(() => render(select("[]"), "raw"), SelectError, /list/);
      throws(() => render(select("1"), "toml"), SelectError, /json.*yaml.*raw/);
    },
    "wrong arguments are refused"() {
      throws(() => select({}), TypeError, /text must be/);
      throws(() => select('"\ud800"'), TypeError, /U\+D800, at index 1/);
      throws(() => select('"\\ud800"'), SelectError, /line 1/);
      throws(() => select("1", null), TypeError, /selectors must be/);
      throws(() => select("1", ["a", 0]), TypeError, /selectors\[1\] must be/);
      throws(() => select("1", "\udc00"), TypeError, /lone surrogate/);
      throws(() => select("1", [], { format: "json" }), TypeError, /no option "format"/);
      throws(() => render({ a: 1 }), TypeError, /result.json must be/);
    },
    "the module survives deep nesting and many errors"() {
      for (const input of ["json", "yaml"]) {
        throws(() => select("[".repeat(100_000), [], { input }), SelectError, /line 1/);
      }
      throws(() => select(`${"- ".repeat(100_000)}a`), SelectError, /line 1/);
      for (let round = 0; round < 20_000; round++) {
        throws(() => select("{}", "a"), NoSuchFieldError, /a/);
      }
      equal(render(select(`${"- ".repeat(100)}a`), "yaml"), `${"- ".repeat(100)}a\n`);
    },
  };
}

function bigEndian(unit) {
  return [unit >> 8, unit & 0xff];
}
