import type { Files, Store } from "gabion/engine";

/** What the page keeps of a project. */
export interface Contents {
  readonly files: Files;
  readonly objects: Map<string, Uint8Array>;
  readonly key: string;
}

/** An entry without a value was deleted. */
export interface Changes {
  readonly files: [string, string | Uint8Array | undefined][];
  readonly objects: [string, Uint8Array | undefined][];
}

/**
 * A store that reports each write together with the files changed since the last one. The page's
 * files and state therefore agree, whenever the worker is terminated.
 */
export class Mirror implements Store {
  onChanges: ((changes: Changes) => void) | undefined;
  readonly #contents: Contents;
  #reported: Files;

  constructor(contents: Contents) {
    this.#contents = contents;
    this.#reported = new Map(contents.files);
  }

  get(key: string): Uint8Array | undefined {
    return this.#contents.objects.get(key);
  }

  putIfAbsent(key: string, bytes: Uint8Array): boolean {
    return !this.get(key) && this.#put(key, bytes);
  }

  compareAndSwap(key: string, expected: Uint8Array, bytes: Uint8Array): boolean {
    const held = this.get(key);
    const isEqual =
      held?.length === expected.length && held.every((byte, at) => byte === expected[at]);
    return isEqual && this.#put(key, bytes);
  }

  list(directory: string): string[] {
    const keys = [...this.#contents.objects.keys()].filter((key) =>
      key.startsWith(`${directory}/`),
    );
    return keys.map((key) => key.slice(directory.length + 1));
  }

  delete(keys: readonly string[]): void {
    for (const key of keys) this.#contents.objects.delete(key);
    this.report(keys);
  }

  report(keys: readonly string[] = []): void {
    const { files } = this.#contents;
    const paths = [...new Set([...files.keys(), ...this.#reported.keys()])];
    const changed = paths.filter((path) => files.get(path) !== this.#reported.get(path));
    this.#reported = new Map(files);
    this.onChanges?.({
      files: changed.map((path) => [path, files.get(path)]),
      objects: keys.map((key) => [key, this.get(key)]),
    });
  }

  #put(key: string, bytes: Uint8Array): true {
    this.#contents.objects.set(key, bytes);
    this.report([key]);
    return true;
  }
}
