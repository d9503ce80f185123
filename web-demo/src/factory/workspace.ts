import type { Diagnostic, Files, Graph } from "gabion/engine";
import type { Changes, Contents } from "../workers/mirror.js";

export const FACTORY = "factory.ub";

/** An example, or what a link holds. */
export interface Origin {
  readonly title: string;
  readonly tip: string;
  readonly files: [string, string][];
  readonly graph?: Graph;
  readonly isFromLink?: boolean;
}

/** A project's files and state. The worker only ever has a copy. */
export class Workspace {
  readonly origin: Origin;
  readonly files: Files;
  /** The files that a provider wrote. */
  readonly written = new Set<string>();
  readonly #objects = new Map<string, Uint8Array>();
  readonly #key = btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(32))));
  /** Even a check runs providers, so a link's project waits for the visitor. */
  mayRun: boolean;
  openPath = FACTORY;
  graph: Graph | undefined;
  /** Those of the last check, if there was one. */
  diagnostics: readonly Diagnostic[] | undefined;

  constructor(origin: Origin) {
    this.origin = origin;
    this.files = new Map(origin.files);
    this.graph = origin.graph;
    this.mayRun = !origin.isFromLink;
  }

  get contents(): Contents {
    return { files: this.files, objects: this.#objects, key: this.#key };
  }

  get hasState(): boolean {
    return this.#objects.size > 0;
  }

  /** Gives nothing for a file that is absent or not text. */
  text(path: string): string | undefined {
    const content = this.files.get(path);
    if (typeof content !== "object") return content;
    try {
      const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(content);
      return text.includes("\0") ? undefined : text;
    } catch {
      return undefined;
    }
  }

  /** Whether a new file could have this path. */
  isFree(path: string): boolean {
    const clashes = (other: string): boolean =>
      `${path}/`.startsWith(`${other}/`) || other.startsWith(`${path}/`);
    return isPath(path) && ![...this.files.keys()].some(clashes);
  }

  absorb({ files, objects }: Changes): void {
    update(this.files, files);
    update(this.#objects, objects);
    for (const [path] of files) this.written.add(path);
  }
}

export function isPath(path: string): boolean {
  return (
    !/[\\\p{Cc}]/u.test(path) && path.split("/").every((part) => !["", ".", ".."].includes(part))
  );
}

function update<T>(map: Map<string, T>, entries: [string, T | undefined][]): void {
  for (const [key, value] of entries) {
    if (value === undefined) map.delete(key);
    else map.set(key, value);
  }
}
