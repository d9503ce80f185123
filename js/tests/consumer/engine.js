// `gabion/engine` with the built-in provider.

import { equal, rejects, throws } from "./expect.js";

const KEY = "MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIzNDU2Nzg5MDE=";
const FACTORY = `factory: {
  inputs: {
    names: { type: list(string), default: ['a', 'b'] }
    token: { type: string, @sensitive: true, default: 'hunter2' }
  }
  imports: { std: 'gabion:std' }
  resources: {
    id: std.random-id { byte-length: 4 }
    page: std.fs-file {
      @for-each: { for name in input.names : name => name }
      path: $'out/{{ @each.key }}.txt'
      content: $'{{ @each.value }} {{ resource.id.hex }}'
    }
  }
  outputs: {
    id: { value: resource.id.hex }
    token: { value: input.token }
  }
}`;

export function stackFile(grants = "write: ['out']", library = "gabion:std") {
  return `stack: {
    grants: { '${library}': { ${grants} } }
    state: local { path: '.gabion/state' }
    encryption: key-file {}
  }`;
}

function project(grants, more = {}) {
  return {
    files: new Map(Object.entries({ "factory.ub": FACTORY, "dev.ub": stackFile(grants) })),
    ...more,
  };
}

/** A stack file whose `names` come from the stack at `path`. */
function linking(path) {
  const link = `upstream: { net: { stack: '${path}' } }`;
  const inputs = "factory: { inputs: { names: [upstream.net.id] } }";
  return stackFile().replace("stack: {", `stack: {\n${link}\n${inputs}`);
}

/** A store that answers late, as a database would. */
function slowStore(objects = new Map()) {
  const write = async (key, expected, bytes) => {
    await new Promise((resolve) => setTimeout(resolve));
    const matches = String(objects.get(key)) === String(expected);
    if (matches) objects.set(key, bytes);
    return matches;
  };
  return {
    get: async (key) => objects.get(key),
    putIfAbsent: (key, bytes) => write(key, undefined, bytes),
    compareAndSwap: write,
    list: async (directory) =>
      [...objects.keys()]
        .filter((key) => key.startsWith(`${directory}/`))
        .map((key) => key.split("/")[1]),
    delete: async (keys) => keys.map((key) => objects.delete(key)),
  };
}

export function engineChecks(engine) {
  const { apply, check, EngineError, format, graph, outputs, plan, snapshots, state } = engine;
  const text = (bytes) => new TextDecoder().decode(bytes);
  const changes = async (of, options) =>
    (await plan(of, options)).steps
      .filter((it) => it.decision !== "no-op")
      .map((it) => `${it.decision} ${it.address}`);
  const up = async (of, options) => {
    const events = [];
    for await (const { stage, address } of apply(await plan(of, options)))
      events.push(`${stage} ${address}`);
    return events;
  };

  return {
    async "a plan changes nothing, and an apply writes the files"() {
      const site = project();
      const made = await plan(site);
      equal([made.hasChanges, made.summary.create, site.files.size], [true, 3, 2]);
      equal(made.text.includes("out/a.txt"), true);
      equal((await up(site)).slice(0, 2), ["start resource.id", "done resource.id"]);
      equal(text(site.files.get("out/a.txt")), `a ${(await outputs(site)).id}`);
      equal([...site.files.keys()].sort(), ["dev.ub", "factory.ub", "out/a.txt", "out/b.txt"]);
      equal(await changes(site), []);
      await up(site, { destroy: true });
      equal([site.files.size, await state(site)], [2, []]);
    },

    async "unknown keys wait for a round, and a replacement creates first"() {
      const site = project();
      site.files.set("factory.ub", FACTORY.replace("input.names :", "[resource.id.hex] :"));
      for (const replace of [[], ["resource.id"]]) {
        const { deferred, steps } = await plan(site, { replace });
        equal(deferred, ["resource.page"]);
        equal(steps[0].replaceOrder, replace.length > 0 ? "create-first" : null);
        await up(site, { replace });
        await up(site, { replace, earlierRounds: [deferred] });
        equal([site.files.size, site.files.has(`out/${(await outputs(site)).id}.txt`)], [3, true]);
        equal(await changes(site), []);
      }
    },

    async "a plan comes as markdown too, and can go by state"() {
      const site = project();
      equal((await plan(site)).markdown.includes("+ (create) resource.id"), true);
      await up(site);
      site.files.set("out/a.txt", "edited");
      const made = await plan(site, { noRefresh: true });
      equal([made.hasChanges, JSON.parse(made.json).refreshed], [false, false]);
      equal(made.markdown.includes("--no-refresh"), true);
      equal((await plan(site)).hasChanges, true);
    },

    async "an edit by hand is drift, which the next apply repairs"() {
      const site = project();
      await up(site);
      const before = text(site.files.get("out/a.txt"));
      site.files.set("out/a.txt", "edited").delete("out/b.txt");
      const steps = (await plan(site)).steps.slice(1);
      equal(
        steps.map((it) => [it.decision, it.drift, it.gone]),
        [
          ["update", true, false],
          ["create", false, true],
        ],
      );
      await up(site);
      equal([text(site.files.get("out/a.txt")), await changes(site)], [before, []]);
    },

    async "history keeps each state, and secrets are masked unless revealed"() {
      const site = project();
      await up(site);
      await up({ ...site, inputs: { names: ["c"] } });
      const [now, before] = await snapshots(site);
      equal([now.isCurrent, before.isCurrent], [true, false]);
      equal(
        [(await state(site)).length, (await state(site, { revision: before.revision })).length],
        [2, 3],
      );
      equal(
        [(await outputs(site)).token, (await outputs(site, { reveal: true })).token],
        ["<sensitive>", "hunter2"],
      );
      equal((await plan(site)).json.includes("hunter2"), false);
    },

    async "a missing grant is denied, with the line that would allow it"() {
      const site = project("");
      const error = await rejects(
        () => up(site),
        EngineError,
        /'gabion:std' has no grant to write 'out\/a.txt'/,
      );
      equal(error.code, "gabion.provider.denied");
      equal(
        error.diagnostics[0].hint.includes("grants: { 'gabion:std': { write: ['out'] } }"),
        true,
      );
      equal(site.files.size, 2);
    },

    async "a grant that JavaScript cannot enforce is refused"() {
      const all = [
        "exec: ['cat']",
        "net: ['https://a.example']",
        "env: ['A']",
        "aws: { services: ['sqs'] }",
        "memory: '1GiB'",
        "read: ['/etc']",
        "write: ['../up']",
      ];
      for (const grant of all) {
        equal(
          (await check(project(grant))).diagnostics.map((it) => it.code),
          ["gabion.stack.unenforceable-grant"],
          grant,
        );
        await rejects(() => plan(project(grant)), EngineError, /cannot enforce/);
      }
    },

    async "check gives each fault with its place"() {
      const site = project();
      equal(await check(site), { ok: true, diagnostics: [] });
      site.files.set("factory.ub", FACTORY.replace("byte-length", "byte-lenght"));
      const { ok, diagnostics } = await check(site);
      const fault = diagnostics.find((it) => it.hint?.includes("byte-length"));
      equal([ok, fault.path, fault.span.start.line], [false, "factory.ub", 8]);
    },

    async "format and graph"() {
      equal(format("factory:{locals:{a:1}}"), format(format("factory: {locals: {a:   1}}")));
      throws(() => format("factory: {", "x.ub"), EngineError, /x\.ub:1/);
      const { nodes, edges } = await graph(project());
      equal(nodes.length, 4);
      equal(edges.at(-1), { from: "resource.page", to: "resource.id" });
    },

    async "an abort, or leaving the loop, starts nothing more and loses nothing"() {
      for (const leaves of [false, true]) {
        const [site, controller] = [project(), new AbortController()];
        const run = async () => {
          for await (const _ of apply(await plan(site), { signal: controller.signal })) {
            if (leaves) break;
            controller.abort();
          }
        };
        if (leaves) await run();
        else equal((await rejects(run, EngineError, /./)).code, "gabion.apply.interrupted");
        equal(await changes(site), ["create resource.page['a']", "create resource.page['b']"]);
      }
    },

    async "an aborted apply ends although nobody reads on"() {
      const [site, controller] = [project(), new AbortController()];
      await apply(await plan(site), { signal: controller.signal }).next();
      controller.abort();
      while ((await snapshots(site)).length === 0) await new Promise((done) => setTimeout(done));
      await up(site);
      equal(await changes(site), []);
    },

    async "leaving the loop does not hide that the store has failed"() {
      const store = slowStore();
      const site = project(undefined, { store, key: KEY });
      const run = async () => {
        for await (const { stage } of apply(await plan(site))) {
          if (stage !== "done") continue;
          store.putIfAbsent = () => Promise.reject(new Error("full"));
          break;
        }
      };
      equal((await rejects(run, EngineError, /full/)).code, "gabion.apply.finalize-failed");
    },

    async "a store in memory goes with a copy of the project"() {
      const objects = new Map();
      const site = project(undefined, { store: engine.memoryStore(objects), key: KEY });
      await up(site);
      const store = engine.memoryStore(new Map(objects));
      equal(await changes({ files: new Map(site.files), store, key: KEY, stack: "./dev.ub" }), []);
    },

    async "nothing is made below a file"() {
      const site = project("write: ['out/d']");
      site.files.set("out", "a file").set("factory.ub", FACTORY.replace("out/", "out/d/"));
      await rejects(() => up(site), EngineError, /out\/d/);
      equal(site.files.size, 3);
      site.files.set("out/a", "");
      await rejects(() => plan(site), TypeError, /both the file out and out\/a/);
    },

    async "of two applies at once, one runs; and a stale plan is refused"() {
      const site = project();
      const [first, second, third] = [await plan(site), await plan(site), await plan(site)];
      const running = apply(first);
      await running.next();
      await rejects(() => apply(second).next(), EngineError, /locked/);
      while (!(await running.next()).done);
      await rejects(() => apply(third).next(), EngineError, /stale/);
      await rejects(() => apply({ ...third }).next(), TypeError, /not a copy/);
    },

    async "the caller's store holds encrypted state, which outlives the files"() {
      const objects = new Map();
      const site = project(undefined, { store: slowStore(objects), key: KEY });
      await up(site);
      const payloads = [...objects.values()].map((it) => atob(JSON.parse(text(it)).ciphertext));
      equal([payloads.length > 1, payloads.some((it) => it.includes("hunter2"))], [true, false]);
      equal(await changes({ ...site, files: new Map(site.files), store: slowStore(objects) }), []);
      await rejects(() => plan({ ...site, key: undefined }), EngineError, /no key/);
      await rejects(
        () => plan({ ...site, key: KEY.replace("M", "N") }),
        EngineError,
        /another key/,
      );
    },

    async "a store that fails, or answers nonsense, stops the run before it starts"() {
      for (const [putIfAbsent, reason] of [
        [() => Promise.reject(new Error("full")), /full/],
        [() => {}, /a boolean/],
      ]) {
        const site = project(undefined, { store: { ...slowStore(), putIfAbsent }, key: KEY });
        await rejects(() => up(site), EngineError, reason);
        equal(site.files.size, 2);
      }
    },

    async "an expression reads inputs and state, and hides secrets"() {
      const site = project();
      const before = await engine.evaluate(site, "resource.id.hex");
      equal([before.value, before.unknown, before.text], [null, true, "<resource.id.hex>\n"]);
      await up(site);
      equal((await engine.evaluate(site, "resource.id.hex")).value, (await outputs(site)).id);
      equal((await engine.evaluate(site, "input.token")).value, "<sensitive>");
      equal((await engine.evaluate(site, "input.token", { reveal: true })).value, "hunter2");
      await rejects(() => engine.evaluate(site, "1 + local.a"), EngineError, /expression:1:5/);
    },

    async "a stack reads the outputs of one beside it"() {
      const first = project(undefined, { stack: "dev.ub" });
      first.files.set("next.ub", linking("dev.ub"));
      const next = { ...first, stack: "next.ub" };
      await rejects(() => plan(next), EngineError, /upstream `net`: there is no state/);
      await up(first);
      equal((await engine.evaluate(next, "input.names")).value, [(await outputs(first)).id]);
    },

    async "stores keep each stack apart, and serve its links"() {
      const objects = new Map();
      const first = project(undefined, { store: engine.memoryStores(objects), key: KEY });
      first.files.set("next.ub", linking("dev.ub"));
      const [dev, next] = (await engine.stacks(first)).map((stack) => ({ ...first, stack }));
      equal([dev.stack, next.stack], ["dev.ub", "next.ub"]);
      await rejects(() => plan(next), EngineError, /there is no state at factory\/dev/);
      await up(dev);
      await up(next);
      equal([(await state(dev)).length, (await state(next)).length], [3, 2]);
      const owners = new Set([...objects.keys()].map((key) => key.split("/", 2).join("/")));
      equal([...owners], ["factory/dev", "factory/next"]);
      const store = () => {
        throw new Error("no database");
      };
      await rejects(() => plan({ ...dev, store }), EngineError, /no database/);
    },

    async "counts and texts are the program's"() {
      const site = project();
      const planned = await plan(site);
      const counts = planned.tally.map(({ count, label }) => `${count} ${label}`).join(", ");
      equal(planned.text.trimEnd().split("\n").at(-1), `Plan: ${counts}.`);
      const heard = [];
      for await (const _ of apply(planned, { onApplied: (it) => heard.push(it) })) equal(heard, []);
      const { id } = await outputs(site);
      equal(heard, [{ steps: 3, outputs: `id: '${id}'\ntoken: <sensitive>\n` }]);
      equal((await state(site))[0].text.includes(`hex: '${id}'`), true);
    },

    async "a copy of the files has no drift once it has their attributes"() {
      const site = project(undefined, { store: engine.memoryStore(), key: KEY });
      site.files.set("factory.ub", FACTORY.replace("content:", "permissions: '0600'\ncontent:"));
      await up(site);
      const copy = { ...site, files: new Map(site.files) };
      equal((await changes(copy)).length, 2);
      engine.setAttributes(copy.files, JSON.parse(JSON.stringify(engine.attributes(site.files))));
      equal(await changes(copy), []);
      const outside = { directories: ["../a"], modes: [] };
      throws(() => engine.setAttributes(copy.files, outside), TypeError, /must be relative/);
    },

    async "a stack of another project is read where `upstream` says"() {
      for (const keeping of [{}, { store: slowStore(), key: KEY }]) {
        const [net, site] = [project(undefined, keeping), project()];
        for (const [path, content] of net.files) site.files.set(`net/${path}`, content);
        site.files.set("dev.ub", linking("net/dev.ub"));
        await up(net);
        await rejects(() => plan(site), EngineError, /whose state is not given/);
        await up({ ...site, upstream: { net } });
        equal(site.files.has(`out/${(await outputs(net)).id}.txt`), true);
      }
      const faulty = project(undefined, { upstream: { net: { key: 1 } } });
      await rejects(() => plan(faulty), TypeError, /project.upstream.net.key/);
    },

    async "assets are lent, and large files are written whole"() {
      const big = "é".repeat(300_000);
      const factory = `factory: {
        assets: { big: './big.txt' }
        imports: { std: 'gabion:std' }
        data-sources: { big: std.fs-file { path: asset.big.path } }
        resources: { copy: std.fs-file { path: 'out/deep/copy', content: data-source.big.content, create-directory: true, mode: 384 } }
      }`;
      const site = {
        files: new Map(
          Object.entries({ "factory.ub": factory, "dev.ub": stackFile(), "big.txt": big }),
        ),
      };
      await up(site);
      equal(
        [text(site.files.get("out/deep/copy")) === big, (await plan(site)).hasChanges],
        [true, false],
      );
    },

    async "source that is nested to the limit, or past it, does no harm"() {
      for (const depth of [200, 5000]) {
        const factory = `factory: { outputs: { a: { value: ${"[".repeat(depth)}${"]".repeat(depth)} } } }`;
        equal((await check({ files: new Map([["factory.ub", factory]]) })).ok, depth === 200);
      }
    },

    async "an editor gets completion, hover and fixes at the offsets of a string"() {
      const source = `\uFEFF${FACTORY}`
        .replace("'hunter2'", "'😀é'")
        .replace("input.token }", "input.tokn }");
      const site = { files: new Map([["factory.ub", source]]) };
      const start = source.indexOf("tokn");
      const found = await engine.complete(site, "factory.ub", start + 1);
      equal(
        [found.start, found.end, found.candidates.map(({ label }) => label)],
        [start, start + 4, ["names", "token"]],
      );
      equal(
        (await engine.hover(site, "factory.ub", source.lastIndexOf("hex"))).heading,
        "hex: string",
      );
      const [fix] = await engine.fixes(site, "factory.ub");
      equal(
        [fix.start, fix.end, fix.text, fix.diagnostic.code],
        [start, start + 4, "token", "gabion.name.undeclared"],
      );
      equal(await engine.complete(site, "absent.ub", 0), undefined);
      await rejects(() => engine.hover(site, "factory.ub", -1), TypeError, /offset/);
    },

    async "wrong arguments are type errors"() {
      await rejects(() => plan({ files: {} }), TypeError, /files must be a Map/);
      await rejects(() => plan({ ...project(), stakc: "a" }), TypeError, /no member "stakc"/);
      await rejects(() => plan({ files: new Map([["../a", ""]]) }), TypeError, /relative/);
      await rejects(() => plan({ files: new Map([["a", 1]]) }), TypeError, /Uint8Array/);
      await rejects(() => plan(project(), { parallelism: 0 }), TypeError, /positive integer/);
      await rejects(() => plan(project(), { targets: ["nonsense"] }), EngineError, /address/);
    },
  };
}
