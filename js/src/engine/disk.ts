// The caller's map of files as a file system with absolute paths. It judges nothing: the guard does.

import { checkedPath, checkedString, kindOf, wrongType } from "../boundary.js";
import type { Attributes, Files } from "../engine.js";
import { refusal } from "./context.js";

/** Where providers find the project. `js/crates/engine/src/guard.rs` has the same path. */
export const ROOT = "/project";
const MOST_FILE_BYTES = 256 << 20;

/** What a map cannot hold. It lives as long as the map. */
interface Extras {
  /** Those that providers made, which may be empty. */
  readonly directories: Set<string>;
  readonly modes: Map<string, number>;
}

/** A file or a directory, whatever it is called now. Descriptors hold these. */
export interface Inode {
  readonly number: bigint;
  /** After its removal, a disk of its own that nothing else leads to. */
  disk: Disk;
  path: string;
}

const extras = new WeakMap<Files, Extras>();

export function attributesOf(files: Files): Attributes {
  const { directories = [], modes = [] } = extras.get(files) ?? {};
  const isInside = (path: string): boolean => key(path) !== "/";
  return {
    directories: [...directories].filter(isInside).map(key),
    modes: [...modes].filter(([path]) => isInside(path)).map(([path, mode]) => [key(path), mode]),
  };
}

export function giveAttributes(files: Files, { directories, modes }: Attributes): void {
  const whole = (path: unknown): string =>
    `${ROOT}/${checkedPath(checkedString(path, "a path in attributes"))}`;
  const checkedMode = (mode: unknown): number => {
    if (typeof mode === "number" && mode === mode >>> 0) return mode;
    throw wrongType("a mode in attributes", "a whole number", mode);
  };
  extras.set(files, {
    directories: new Set(directories.map(whole)),
    modes: new Map(modes.map(([path, mode]) => [whole(path), checkedMode(mode)])),
  });
}

export class Disk {
  readonly #files: Files;
  readonly #extras: Extras;
  #directories = new Set<string>();
  readonly #lent = new Map<string, { bytes: Uint8Array | undefined; mode: number }>();
  /** The latest content of each file that has room to grow where it is. */
  readonly #growing = new WeakSet<Uint8Array>();
  readonly #inodes = new Map<string, Inode>();
  #inodesMade = 0n;
  /** The text that was read last, since a stream asks for it again with each piece. */
  #encoded: [string, Uint8Array] = ["", new Uint8Array()];

  constructor(files: Files) {
    this.#files = files;
    this.#extras = extras.get(files) ?? { directories: new Set(), modes: new Map() };
    extras.set(files, this.#extras);
    this.scan();
  }

  /** Takes in what the caller has done to the map. */
  scan(): void {
    this.#directories = new Set(["/", ROOT, ...this.#extras.directories]);
    for (const [path, content] of this.#files) {
      checkedPath(checkedString(path, "a path in files"));
      const name = `files.get(${JSON.stringify(path)})`;
      if (typeof content === "string") checkedString(content, name);
      else if (kindOf(content) !== "Uint8Array")
        throw wrongType(name, "a string or a Uint8Array", content);
      this.makeDirectories(parent(`${ROOT}/${path}`), false);
    }
    for (const path of this.#files.keys()) {
      const above = this.#fileAt(parent(`${ROOT}/${path}`));
      if (above) throw new TypeError(`files has both the file ${key(above)} and ${path} inside it`);
    }
    for (const path of this.#extras.modes.keys()) {
      if (this.isDirectory(path) === undefined) this.#extras.modes.delete(path);
    }
  }

  lend(path: string, bytes: Uint8Array | undefined, mode: number): void {
    this.#lent.set(path, { bytes, mode });
    if (!this.#lent.has(parent(path)) && parent(path) !== "/")
      this.lend(parent(path), undefined, 0o755);
  }

  inode(path: string): Inode {
    const inode = this.#inodes.get(path) ?? { number: ++this.#inodesMade, disk: this, path };
    this.#inodes.set(path, inode);
    return inode;
  }

  /** `undefined` if nothing is there. */
  isDirectory(path: string): boolean | undefined {
    const lent = this.#lent.get(path);
    if (lent) return lent.bytes === undefined;
    return this.#files.has(key(path)) ? false : this.#directories.has(path) || undefined;
  }

  read(path: string): Uint8Array | undefined {
    const content = this.#files.get(key(path)) ?? this.#lent.get(path)?.bytes;
    if (typeof content !== "string") return content;
    if (content !== this.#encoded[0]) this.#encoded = [content, new TextEncoder().encode(content)];
    return this.#encoded[1];
  }

  list(directory: string): string[] {
    const files = [...this.#files.keys()].map((path) => `${ROOT}/${path}`);
    const paths = new Set([...files, ...this.#directories, ...this.#lent.keys()]);
    const inside = [...paths].filter((path) => path !== "/" && parent(path) === directory);
    return inside.map((path) => path.slice(path.lastIndexOf("/") + 1));
  }

  mode(path: string): number {
    const given = this.#extras.modes.get(path) ?? this.#lent.get(path)?.mode;
    return given ?? (this.isDirectory(path) ? 0o755 : 0o644);
  }

  setMode(path: string, mode: number): void {
    this.#extras.modes.set(path, mode);
  }

  /** Makes a file of this length, or cuts or pads one. */
  resize(path: string, length: number): void {
    this.#requireParent(path);
    const bytes = new Uint8Array(admitted(length));
    bytes.set(this.read(path)?.subarray(0, length) ?? []);
    this.#files.set(key(path), bytes);
  }

  /** Bytes that the caller may have seen never change. */
  write(path: string, offset: number, more: Uint8Array): void {
    const old = this.read(path);
    if (!old) throw refusal("no-entry");
    const length = admitted(Math.max(old.length, offset + more.length));
    const canGrow =
      this.#growing.delete(old) && offset >= old.length && length <= old.buffer.byteLength;
    const room = old.length > 0 && offset >= old.length ? 2 * length : length;
    const bytes = new Uint8Array(canGrow ? old.buffer : new ArrayBuffer(room), 0, length);
    if (!canGrow) bytes.set(old);
    bytes.set(more, offset);
    this.#growing.add(bytes);
    this.#files.set(key(path), bytes);
  }

  makeDirectory(path: string): void {
    if (this.isDirectory(path) !== undefined) throw refusal("exist");
    this.#requireParent(path);
    this.makeDirectories(path);
  }

  /** Below a file it makes none, and whatever needs them fails. */
  makeDirectories(path: string, isKept = true): void {
    if (this.#fileAt(path)) return;
    for (let at = path; !this.#directories.has(at) || (isKept && at === path); at = parent(at)) {
      this.#directories.add(at);
      if (isKept) this.#extras.directories.add(at);
      if (at === "/") return;
    }
  }

  remove(path: string, isDirectory: boolean): void {
    const found = this.isDirectory(path);
    if (found === undefined) throw refusal("no-entry");
    if (found !== isDirectory) throw refusal(found ? "is-directory" : "not-directory");
    if (found && this.list(path).length > 0) throw refusal("not-empty");
    const inode = this.#inodes.get(path);
    if (inode) {
      inode.disk = new Disk(new Map(found ? [] : [[key(path), this.#files.get(key(path)) ?? ""]]));
      if (found) inode.disk.makeDirectories(path);
    }
    this.#inodes.delete(path);
    this.#files.delete(key(path));
    for (const set of [this.#directories, this.#extras.directories, this.#extras.modes])
      set.delete(path);
    this.#extras.directories.add(parent(path));
  }

  rename(from: string, to: string): void {
    const isDirectory = this.isDirectory(from);
    if (isDirectory === undefined) throw refusal("no-entry");
    if (to === from) return;
    if (to.startsWith(`${from}/`)) throw refusal("invalid");
    this.#requireParent(to);
    if (this.isDirectory(to) !== undefined) this.remove(to, isDirectory);
    if (isDirectory) this.makeDirectories(to);
    else this.#files.set(key(to), this.#files.get(key(from)) ?? "");
    this.setMode(to, this.mode(from));
    const inode = this.#inodes.get(from);
    if (inode) this.#inodes.set(to, Object.assign(inode, { path: to }));
    this.#inodes.delete(from);
    for (const name of isDirectory ? this.list(from) : [])
      this.rename(`${from}/${name}`, `${to}/${name}`);
    this.remove(from, isDirectory);
  }

  requireDirectory(path: string): void {
    if (!this.isDirectory(path)) throw refusal(this.#fileAt(path) ? "not-directory" : "no-entry");
  }

  /** The file that is at `path`, or on the way to it. */
  #fileAt(path: string): string | undefined {
    let at = path;
    while (at !== "/" && !this.#files.has(key(at))) at = parent(at);
    return at === "/" ? undefined : at;
  }

  #requireParent(path: string): void {
    this.requireDirectory(parent(path));
  }
}

/** `path` from `base`, with no `.` or `..`. `onLeave` hears of each place that a `..` goes back from. */
export function resolve(base: string, path: string, onLeave?: (place: string) => void): string {
  const whole = path.startsWith("/") ? path : `${base === "/" ? "" : base}/${path}`;
  if (!/\/\.{0,2}(?:\/|$)/.test(whole)) return whole;
  const parts: string[] = [];
  for (const part of whole.split("/")) {
    if (part === "..") {
      onLeave?.(`/${parts.join("/")}`);
      parts.pop();
    } else if (part !== "" && part !== ".") parts.push(part);
  }
  return `/${parts.join("/")}`;
}

function parent(path: string): string {
  return path.slice(0, path.lastIndexOf("/")) || "/";
}

/** A path outside the project has a key that no file has. */
function key(path: string): string {
  return path.startsWith(`${ROOT}/`) ? path.slice(ROOT.length + 1) : "/";
}

function admitted(length: number): number {
  if (length > MOST_FILE_BYTES) throw refusal("file-too-large");
  return length;
}
