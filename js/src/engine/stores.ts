// The store in memory, and the checks on what the caller's store answers.

import { checkedStrings, kindOf, wrongType } from "../boundary.js";
import type { Files, Store } from "../engine.js";

const stores = new WeakMap<Files, Map<string, Store>>();

export function storeOf(files: Files, stack: string): Store {
  const ofFiles = stores.get(files) ?? new Map<string, Store>();
  const store = ofFiles.get(stack) ?? new MemoryStore(new Map());
  stores.set(files, ofFiles.set(stack, store));
  return store;
}

export class MemoryStore implements Store {
  readonly #objects: Map<string, Uint8Array>;
  readonly #prefix: string;

  constructor(objects: Map<string, Uint8Array>, prefix = "") {
    this.#objects = objects;
    this.#prefix = prefix;
  }

  get(key: string): Uint8Array | undefined {
    return this.#objects.get(this.#prefix + key);
  }

  putIfAbsent(key: string, bytes: Uint8Array): boolean {
    const isFree = !this.#objects.has(this.#prefix + key);
    if (isFree) this.#objects.set(this.#prefix + key, bytes);
    return isFree;
  }

  compareAndSwap(key: string, expected: Uint8Array, bytes: Uint8Array): boolean {
    const held = this.#objects.get(this.#prefix + key);
    const isEqual =
      held?.length === expected.length && held.every((byte, at) => byte === expected[at]);
    if (isEqual) this.#objects.set(this.#prefix + key, bytes);
    return isEqual;
  }

  list(directory: string): string[] {
    const start = `${this.#prefix}${directory}/`;
    const keys = [...this.#objects.keys()].filter((key) => key.startsWith(start));
    return keys.map((key) => key.slice(start.length));
  }

  delete(keys: readonly string[]): void {
    for (const key of keys) this.#objects.delete(this.#prefix + key);
  }
}

/** A wrong answer is an error, since `undefined` for a write could be taken for a lost race. */
export async function ask(
  store: Store,
  operation: string,
  parameters: unknown[],
): Promise<unknown> {
  const [key, first, second] = parameters as [string, Uint8Array, Uint8Array];
  switch (operation) {
    case "get": {
      const bytes = await store.get(key);
      if (bytes === undefined || kindOf(bytes) === "Uint8Array") return bytes;
      throw wrongType("its result", "a Uint8Array or undefined", bytes);
    }
    case "putIfAbsent":
      return checkedVerdict(await store.putIfAbsent(key, first));
    case "compareAndSwap":
      return checkedVerdict(await store.compareAndSwap(key, first, second));
    case "list":
      return checkedStrings(await store.list(key), "its result");
    default:
      return store.delete(parameters as string[]);
  }
}

function checkedVerdict(verdict: unknown): boolean {
  if (typeof verdict !== "boolean") throw wrongType("its result", "a boolean", verdict);
  return verdict;
}
