// Calls the functions of one component, and tells the engine how each call ended.

import type * as wasm from "../../generated/engine/bindings.js";
import type { Compiled } from "./compile.js";
import { Context } from "./context.js";
import type { Disk } from "./disk.js";
import { hostImports } from "./imports.js";

type Interface = Record<string, ((...parameters: unknown[]) => unknown) | undefined>;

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
  readonly #idle = new Map<string, Record<string, unknown>>();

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
    return JSON.stringify({ log: this.#context.end(), outcome }, (_, value) =>
      typeof value === "bigint" ? null : value,
    );
  }

  /** An instance in which `work` throws is not used again. */
  #withInstance(access: string, work: (instance: Record<string, unknown>) => Outcome): Outcome {
    const instance =
      this.#idle.get(access) ?? this.#compiled.instantiate(hostImports(this.#context));
    this.#idle.delete(access);
    const outcome = work(instance);
    this.#idle.set(access, instance);
    return outcome;
  }
}

function invoke(
  instance: Record<string, unknown>,
  name: string,
  method: string,
  parameters: unknown[],
): Outcome {
  const key = Object.keys(instance).find((key) => key.startsWith(`gabion:provider/${name}@`));
  if (key === undefined) return { tag: "not-exported" };
  const exported = (instance[key] as Interface)[
    method.replace(/-(.)/g, (_, it) => it.toUpperCase())
  ];
  if (!exported) throw new Error(`its \`${name}\` interface does not fit the provider contract`);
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
