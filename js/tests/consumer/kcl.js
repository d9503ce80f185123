import { equal, throws } from "./expect.js";

const SERVICE = `schema Service:
    name: str
    replicas: int = 1
    ratio: float = replicas / 1
    check:
        replicas > 0, "needs a replica"
`;

// Each takes another way through the evaluator, or through what runs before it.
const ENDLESS = [
  "f = lambda n { f(n + 1) }\na = f(0)",
  "schema S:\n    n: int\n    next = S {n = n + 1}\na = S {n = 0}",
  "schema S:\n    n: int\n    next: S = {n = n + 1}\na = S {n = 0}",
  "schema S:\n    n: int\n    check:\n        S {n = n + 1}\na = S {n = 0}",
  `f = lambda n { [{k = "\${f(i)}"} for i in [n]] }\na = f(0)`,
  `f = lambda n { ${"-(".repeat(40)}f(n)${")".repeat(40)} }\na = f(0)`,
  `a = ${"[".repeat(100_000)}`,
  `a = ${"(".repeat(100_000)}`,
  "a = range(1000000000000)",
];

export function kclChecks({ evaluate, render, formats, KclError, NoSuchFieldError }) {
  const run = (text, more) => evaluate({ files: { "main.k": text }, entry: "main.k", ...more });
  const failure = (call) => {
    try {
      call();
    } catch (error) {
      if (error instanceof KclError) return error;
      throw error;
    }
    throw new Error(`${call} did not throw`);
  };

  return {
    "a program imports and reads its files"() {
      const files = {
        "main.k": 'import file\nimport app\nweb = app.Service {name = file.read("name.txt")}',
        "app/service.k": SERVICE,
        "name.txt": "é",
      };
      const result = evaluate({ files, entry: "main.k" });
      equal(result.value, { web: { name: "é", replicas: 1, ratio: 1 } });
      equal(formats, ["json", "yaml", "raw"]);
      equal(
        render(structuredClone(result), "yaml"),
        "web:\n  name: é\n  replicas: 1\n  ratio: 1.0\n",
      );
      const ratio = evaluate({ files, entry: "main.k", selectors: "web.ratio" });
      equal([result.scalar, ratio.scalar, render(ratio, "raw")], [false, true, "1.0"]);
    },
    "options keep their types"() {
      const options = { a: "1.10", b: 2, c: { d: [true, null] }, e: undefined };
      const { value } = run('x = [option(it) for it in ["a", "b", "c", "e"]]', { options });
      equal(value.x, ["1.10", 2, { d: [true, null] }, null]);
    },
    "defines are read as -D is"() {
      const defines = ["a=1", "b=prod=eu", "c=9007199254740993", "a=[2]"];
      const result = run('x = [option(it) for it in "abc"]', { defines, options: { b: 0 } });
      equal(result.json.replace(/\s/g, ""), '{"x":[[2],"prod=eu",9007199254740993]}');
      equal(failure(() => run("", { defines: ["=1"] })).code, "kcl.entry");
    },
    "a stream selects as a list, and prints as documents"() {
      const text = "import manifests\nmanifests.yaml_stream([{a = 1}, {a = 2}])";
      equal([run(text).value, run(text).stream], [[{ a: 1 }, { a: 2 }], true]);
      equal(render(run(text), "yaml"), "a: 1\n---\na: 2\n");
      equal(render(run(text, { selectors: ["1"] }), "yaml"), "a: 2\n");
    },
    "what is printed comes with the result, or the error"() {
      equal(run('print("a", 1)').printed, "a 1\n");
      equal(failure(() => run('print("a")\nassert False')).printed, "a\n");
      equal(run("a = 1").printed, "");
    },
    "the clock and randomness are JavaScript's"() {
      const before = Date.now();
      const text = "import crypto\nimport datetime\nt = datetime.ticks()\nu = crypto.uuid()";
      const { t, u } = run(text).value;
      equal(before - 1000 <= t * 1000 && t * 1000 <= Date.now() + 1, true, `the time ${t}`);
      equal([u.length, u === run(text).value.u], [36, false]);
    },
    "an error has a code and a place"() {
      const files = { "main.k": "import app", "app/a.k": "a = 1\nb = (]" };
      const error = failure(() => evaluate({ files, entry: "main.k" }));
      equal([error.code, error.file, error.line, error.column], ["kcl.syntax", "app/a.k", 2, 6]);
      const check = () => run(`${SERVICE}web = Service {name = "a", replicas = 0}`);
      throws(check, KclError, /needs a replica/);
      equal(failure(check).code, "kcl.check");
      const absent = failure(() => evaluate({ files, entry: "absent.k" }));
      equal([absent.code, absent.line], ["kcl.entry", undefined]);
    },
    "selectors and formats fail as in gabion/select"() {
      throws(() => run("a = 1", { selectors: "b" }), NoSuchFieldError, /\ba\b/);
      equal(failure(() => run("a = 1", { selectors: "a..b" })).code, "select.malformed-selector");
      throws(() => render(run("a = 1"), "toml"), KclError, /yaml/);
      throws(() => render(run("a = 1"), "raw"), KclError, /raw/);
    },
    "a request of the wrong shape is a TypeError"() {
      throws(() => evaluate("a = 1"), TypeError, /request must be a plain object/);
      throws(() => evaluate({ files: {} }), TypeError, /entry must be a string/);
      throws(() => run(1), TypeError, /files\["main.k"\] must be a string/);
      throws(() => run("a = '\ud800'"), TypeError, /lone surrogate/);
      throws(() => run("", { selector: "a" }), TypeError, /no member "selector"/);
      throws(() => run("", { files: { "./a.k": "" } }), TypeError, /must be relative/);
      for (const a of [Number.NaN, 1n, new Date(), [undefined], { b: () => 1 }]) {
        throws(() => run("", { options: { a } }), TypeError, /options\["a"\] must be JSON data/);
      }
    },
    "an endless program meets Gabion's limit before the engine's"() {
      for (const text of ENDLESS) {
        const { code, line, message } = failure(() => run(text));
        equal([code, line > 0], ["kcl.limit", true], `${text.slice(0, 60)}: ${message}`);
        equal(run("a = 1").value, { a: 1 });
      }
    },
    "an honest recursion has room"() {
      const text = "f = lambda n { 0 if n == 0 else 1 + f(n - 1) }\na = f(100)";
      equal(run(text).value, { a: 100 });
    },
    "the module survives a caller that has used up the stack"() {
      const codes = new Set();
      const descend = (depth) => {
        try {
          descend(depth + 1);
        } catch {
          // The deepest frames fail in JavaScript, before the evaluation begins.
        }
        if (depth % 500 === 0) codes.add(failure(() => run(ENDLESS[0])).message.includes("engine"));
      };
      descend(0);
      equal([...codes], [true, false]);
      equal(run("a = 1").value, { a: 1 });
    },
  };
}

/** The Rust tests judge errors by their place. Here the values show that WebAssembly agrees. */
export function kclCorpusChecks({ evaluate, KclError }, cases) {
  const read = (text) => {
    try {
      return JSON.parse(text);
    } catch {
      return text;
    }
  };
  const request = ({ files, entry, options = [] }) => {
    const pairs = options.map((binding) => binding.match(/^([^=]*)=(.*)$/s).slice(1));
    return { files, entry, options: Object.fromEntries(pairs.map(([k, v]) => [k, read(v)])) };
  };
  const tokens = (json) => json.match(/"(?:\\.|[^"\\])*"|\S/g)?.join("") ?? "";
  const values = cases.filter((c) => !c.error);

  return {
    [`corpus: ${values.length} KCL values`]() {
      const refused = [];
      for (const c of values) {
        try {
          const { json, stream } = evaluate(request(c));
          equal(tokens(json), tokens(stream ? `[${c.json.split("\n")}]` : c.json), c.name);
        } catch (error) {
          if (!(error instanceof KclError)) throw error;
          refused.push(c.name);
        }
      }
      if (refused.length > values.length / 100) throw new Error(`refused: ${refused.join(", ")}`);
    },
  };
}
