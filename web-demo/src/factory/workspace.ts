import type { Attributes, Files, Graph } from "gabion/engine";
import type { Parts } from "../storage/database.js";
import type { Problem } from "../workers/fixes.js";
import type { Changes, Contents } from "../workers/mirror.js";

export const FACTORY = "factory.ub";

export interface Example {
  readonly directory: string;
  readonly title: string;
  readonly tip: string;
  readonly files: [string, string][];
  readonly stacks: string[];
  readonly graph?: Graph;
}

/** What is stored besides files and state. */
interface About {
  readonly title: string;
  readonly key: string;
  readonly mayRun: boolean;
  readonly stack: string | undefined;
  readonly written: string[];
  readonly attributes: Attributes;
}

const [ABOUT, FILE, OBJECT] = ["about", "file/", "object/"];

/** A project's files, and the state of its stacks. The worker only ever has a copy. */
export class Workspace {
  title: string;
  readonly files: Files;
  /** Another tab's write makes a new object of the same project. This leads to the newest. */
  lineage: { latest: Workspace } = { latest: this };
  /** The files that a provider wrote, and the visitor has not typed in since. */
  readonly written = new Set<string>();
  readonly #objects = new Map<string, Uint8Array>();
  #key = btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(32))));
  #attributes: Attributes = { directories: [], modes: [] };
  /** Even a check runs providers, so a link's project waits for the visitor. */
  mayRun = true;
  /** The stack files that the engine last found, and the one of them that is planned. */
  stacks: readonly string[] = [];
  stack: string | undefined;
  openPath = FACTORY;
  graph: Graph | undefined;
  /** Those of the last check, if there was one. */
  diagnostics: readonly Problem[] | undefined;

  constructor(title: string, files: Iterable<[string, string]> = []) {
    this.title = title;
    this.files = new Map(files);
  }

  static fromExample({ title, files, stacks, graph }: Example): Workspace {
    return Object.assign(new Workspace(title, files), { stacks, stack: stacks[0], graph });
  }

  static fromParts(parts: Parts): Workspace {
    const about: About = JSON.parse(parts.get(ABOUT) as string);
    const { title, mayRun, stack } = about;
    const workspace = Object.assign(new Workspace(title), { mayRun, stack });
    workspace.#key = about.key;
    workspace.#attributes = about.attributes;
    for (const path of about.written) workspace.written.add(path);
    for (const [name, value] of parts) {
      if (name.startsWith(FILE)) workspace.files.set(name.slice(FILE.length), value);
      if (name.startsWith(OBJECT)) {
        workspace.#objects.set(name.slice(OBJECT.length), value as Uint8Array);
      }
    }
    return workspace;
  }

  toParts(): Parts {
    const about: About = {
      title: this.title,
      key: this.#key,
      mayRun: this.mayRun,
      stack: this.stack,
      written: [...this.written],
      attributes: this.#attributes,
    };
    const parts = new Map<string, string | Uint8Array>([[ABOUT, JSON.stringify(about)]]);
    for (const [path, content] of this.files) parts.set(FILE + path, content);
    for (const [key, bytes] of this.#objects) parts.set(OBJECT + key, bytes);
    return parts;
  }

  get contents(): Contents {
    const { files, stack } = this;
    return { files, stack, attributes: this.#attributes, objects: this.#objects, key: this.#key };
  }

  get hasState(): boolean {
    return this.#objects.size > 0;
  }

  /** The files that no provider wrote. */
  get sources(): Files {
    return new Map([...this.files].filter(([path]) => !this.written.has(path)));
  }

  /** Whether it has these files and nothing else, not even state. */
  isJust(files: [string, string][]): boolean {
    const isSame = ([path, text]: [string, string]): boolean => this.files.get(path) === text;
    return !this.hasState && this.files.size === files.length && files.every(isSame);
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

  remove(path: string): void {
    this.files.delete(path);
    this.written.delete(path);
  }

  /**
   * Gives what takes in the changes of an apply that starts now. A file that the visitor changes
   * meanwhile stays theirs, as if they had changed it just afterwards.
   */
  follow(): (changes: Changes) => void {
    const known = new Map(this.files);
    return ({ files, objects, attributes }) => {
      this.#attributes = attributes;
      for (const [key, bytes] of objects) {
        if (bytes) this.#objects.set(key, bytes);
        else this.#objects.delete(key);
      }
      for (const [path, content] of files) {
        if (this.files.get(path) !== known.get(path)) {
          if (content === undefined) this.written.delete(path);
        } else if (content === undefined) {
          this.remove(path);
          known.delete(path);
        } else {
          this.files.set(path, content);
          this.written.add(path);
          known.set(path, content);
        }
      }
    };
  }
}

export function isPath(path: string): boolean {
  return (
    !/[\\\p{Cc}]/u.test(path) && path.split("/").every((part) => !["", ".", ".."].includes(part))
  );
}
