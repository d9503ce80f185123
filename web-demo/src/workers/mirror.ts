import { type Attributes, attributes, type Files } from "gabion/engine";

/** What the page keeps of a project. */
export interface Contents {
  readonly files: Files;
  readonly attributes: Attributes;
  /** Those of every stack's state. */
  readonly objects: Map<string, Uint8Array>;
  readonly key: string;
  readonly stack: string | undefined;
}

/** An entry without a value was deleted. */
export interface Changes {
  readonly files: [string, string | Uint8Array | undefined][];
  readonly objects: [string, Uint8Array | undefined][];
  readonly attributes: Attributes;
}

/**
 * A store's objects. It reports each write together with the files changed since the last one. The
 * page's files and state therefore agree, whenever the worker is terminated.
 */
export class Mirror extends Map<string, Uint8Array> {
  onChanges: ((changes: Changes) => void) | undefined;
  readonly #files: Files;
  #reported: Files;

  constructor({ files, objects }: Contents) {
    // Given the objects, it would call `set` before the fields exist.
    super();
    for (const [key, bytes] of objects) super.set(key, bytes);
    this.#files = files;
    this.#reported = new Map(files);
  }

  override set(key: string, bytes: Uint8Array): this {
    super.set(key, bytes);
    this.report([key]);
    return this;
  }

  override delete(key: string): boolean {
    const wasThere = super.delete(key);
    this.report([key]);
    return wasThere;
  }

  report(keys: readonly string[] = []): void {
    const files = this.#files;
    const paths = [...new Set([...files.keys(), ...this.#reported.keys()])];
    const changed = paths.filter((path) => files.get(path) !== this.#reported.get(path));
    this.#reported = new Map(files);
    this.onChanges?.({
      files: changed.map((path) => [path, files.get(path)]),
      objects: keys.map((key) => [key, this.get(key)]),
      attributes: attributes(files),
    });
  }
}
