// Calls the functions of one component, and tells the engine how each call ended.

import type * as wasm from "../../generated/engine/bindings.js";
import type { Compiled } from "./compile.js";
import { Context } from "./context.js";
import type { Disk } from "./disk.js";
import { hostImports } from "./imports.js";

type Exported = (...parameters: unknown[]) => unknown;

interface Instance {
  readonly exports: Record<string, unknown>;
  /** Those that were called, by their interface and name. */
  readonly functions: Map<string, Exported>;
}

/** The contract's `result` and `failure`, and what only the host can see. */
interface Outcome {
  tag: string;
  val?: unknown;
}

/** So that a check after every keystroke makes no instance. */
const schemas = new WeakMap<Compiled, Outcome>();

export class Instances {
  readonly #compiled: Compiled;
  readonly #context: Context;
  /** By access, those whose last call ended well. A new one costs many times as much as a call. */
  readonly #idle = new Map<string, Instance>();

  constructor(compiled: Compiled, disk: Disk) {
    this.#compiled = compiled;
    this.#context = new Context(disk);
  }

  get digest(): string {
    return this.#compiled.digest;
  }

  call(
    name: string,
    method: string,
    parameters: string,
    access: string,
    guard: wasm.Guard,
  ): string {
    let outcome = name === "schema" ? schemas.get(this.#compiled) : undefined;
    try {
      this.#context.begin(guard);
      outcome ??= this.#withInstance(access, (it) =>
        invoke(it, name, method, JSON.parse(parameters)),
      );
      if (name === "schema") schemas.set(this.#compiled, outcome);
    } catch (thrown) {
      outcome = this.#context.isOutOfTime
        ? { tag: "timed-out" }
        : { tag: "trapped", val: cause(thrown) };
    }
    const ended = { log: this.#context.end(), outcome };
    return outcome.tag === "retry"
      ? JSON.stringify(ended, (_, value) => (typeof value === "bigint" ? null : value))
      : JSON.stringify(ended);
  }

  /** An instance in which `work` throws is not used again. */
  #withInstance(access: string, work: (instance: Instance) => Outcome): Outcome {
    const instance = this.#idle.get(access) ?? {
      exports: this.#compiled.instantiate(hostImports(this.#context)),
      functions: new Map(),
    };
    this.#idle.delete(access);
    const outcome = work(instance);
    this.#idle.set(access, instance);
    return outcome;
  }
}

/** `undefined` if the whole interface is missing. */
function find(
  { exports, functions }: Instance,
  name: string,
  method: string,
): Exported | undefined {
  const known = functions.get(`${name} ${method}`);
  if (known) return known;
  const key = Object.keys(exports).find((key) => key.startsWith(`gabion:provider/${name}@`));
  if (key === undefined) return undefined;
  const exported = (exports[key] as Record<string, Exported | undefined>)[
    method.replace(/-(.)/g, (_, it) => it.toUpperCase())
  ];
  if (!exported) throw new Error(`its \`${name}\` interface does not fit the provider contract`);
  functions.set(`${name} ${method}`, exported);
  return exported;
}

function invoke(instance: Instance, name: string, method: string, parameters: unknown[]): Outcome {
  const exported = find(instance, name, method);
  if (!exported) return { tag: "not-exported" };
  try {
    return { tag: "ok", val: exported(...parameters.map((it) => it ?? undefined)) ?? null };
  } catch (thrown) {
    const failure = (thrown as { payload?: Outcome } | undefined)?.payload;
    if (!["invalid", "denied", "retry", "unsupported", "failed"].includes(failure?.tag ?? ""))
      throw thrown;
    return failure as Outcome;
  }
}

function cause(thrown: unknown): string {
  if (thrown instanceof RangeError && /stack/.test(thrown.message)) return "stack overflow";
  return thrown instanceof Error ? thrown.message : String(thrown);
}
