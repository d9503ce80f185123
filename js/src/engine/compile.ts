// Turns a component into code that can be instantiated. `gabion:std` was transpiled with the package.

import * as std from "gabion:std";
import * as wasm from "../../generated/engine/bindings.js";
import { fromHex } from "../boundary.js";
import type { LoadTranspiler } from "../engine.js";

export interface Compiled {
  readonly digest: string;
  /** Gives the exported interfaces, by their full names. */
  instantiate(imports: object): Record<string, unknown>;
}

const TRANSPILE_OPTIONS = {
  name: "provider",
  instantiation: { tag: "sync" },
  noTypescript: true,
  noNodejsCompat: true,
  base64Cutoff: 0,
} as const;

const MOST_KEPT = 8;
/** By digest, oldest first. */
const kept = new Map<string, Compiled>();
let standard: Compiled | undefined;

export function builtIn(name: string): Compiled | undefined {
  if (name !== "std") return undefined;
  standard ??= link(
    std,
    Object.entries(std.cores).map(([file, hex]) => [file, new WebAssembly.Module(fromHex(hex))]),
  );
  return standard;
}

/** Throws the reason, as a string, if the bytes are no component. */
export function cached(bytes: Uint8Array): Compiled | undefined {
  return kept.get(wasm.admit(bytes));
}

/** Rejects with the reason, as a string. */
export async function compile(
  bytes: Uint8Array,
  load: LoadTranspiler | undefined,
): Promise<Compiled> {
  const digest = wasm.admit(bytes);
  const compiled = kept.get(digest) ?? (await transpile(bytes, digest, load));
  kept.set(digest, compiled);
  for (const old of [...kept.keys()].slice(0, -MOST_KEPT)) kept.delete(old);
  return compiled;
}

async function transpile(
  bytes: Uint8Array,
  digest: string,
  load: LoadTranspiler | undefined,
): Promise<Compiled> {
  if (!load) {
    throw 'it needs a transpiler; install @bytecodealliance/jco-transpile@0.24, and pass `transpiler: () => import("@bytecodealliance/jco-transpile/component")`';
  }
  const transpiler = await attempt("the transpiler did not load", async () => {
    const loaded = await load();
    await loaded.$init;
    return loaded;
  });
  const invalid = "it is not a valid component";
  const { files } = await attempt(invalid, async () =>
    transpiler.generate(bytes, TRANSPILE_OPTIONS),
  );
  wasm.check_interfaces(bytes);
  return attempt("its transpiled code did not load", async () => {
    const source = new TextDecoder().decode(files.find(([file]) => file.endsWith(".js"))?.[1]);
    const url = `data:text/javascript,${encodeURIComponent(`${source}\n//# sourceURL=${digest}.js`)}`;
    const { instantiate } = await import(/* @vite-ignore */ /* webpackIgnore: true */ url);
    const cores = files.filter(([file]) => file.endsWith(".wasm"));
    const modules = cores.map(
      async ([file, core]): Promise<Core> => [
        file,
        await WebAssembly.compile(new Uint8Array(core)),
      ],
    );
    return link({ digest, instantiate }, await Promise.all(modules));
  });
}

type Core = [file: string, module: WebAssembly.Module];

function link({ digest, instantiate }: Omit<typeof std, "cores">, cores: Core[]): Compiled {
  const modules = new Map(cores);
  return {
    digest,
    instantiate: (given) => instantiate((file) => modules.get(file), given),
  };
}

async function attempt<T>(failure: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw `${failure}: ${error instanceof Error ? error.message : error}`;
  }
}
