// `wasi:filesystem` and `file-modes`. Every path is put to the guard before it is used.

import { type Context, refusal } from "./context.js";
import { type Inode, ROOT, resolve } from "./disk.js";
import { InputStream, OutputStream } from "./io.js";

type Intent = "inspect" | "read" | "write" | "make-directory" | "move";
type Kind = "directory" | "regular-file";
type Flags = Partial<
  Record<"read" | "write" | "create" | "directory" | "exclusive" | "truncate", boolean>
>;
type Hash = { lower: bigint; upper: bigint };
type Stat = { type: Kind; linkCount: bigint; size: bigint };

/** Tells whether the path is a directory that the guest only knows to be there. */
function permit(context: Context, path: string, intent: Intent): boolean {
  const verdict = context.guard.permit(path, intent, context.disk.isDirectory(path));
  if (verdict === "denied") throw refusal("not-permitted");
  return verdict === "implied";
}

/** A path that may be used as intended, and leads through directories only, as POSIX asks. */
function reach(
  context: Context,
  base: string,
  name: string,
  intent: Intent,
): { path: string; isImplied: boolean } {
  const { disk, guard } = context;
  const left: string[] = [];
  const path = resolve(base, name, (place) => left.push(place));
  const isImplied = permit(context, path, intent);
  // A place that the guest may not look at passes, or the answer would tell what exists there.
  for (const place of left)
    if (guard.may_inspect(place, disk.isDirectory(place))) disk.requireDirectory(place);
  if (namesDirectory(name) && !isImplied) {
    const found = disk.isDirectory(path);
    if (found === false) throw refusal("not-directory");
    if (found === undefined && intent === "write") throw refusal("is-directory");
  }
  return { path, isImplied };
}

function namesDirectory(name: string): boolean {
  return name.endsWith("/") || name.endsWith("/.");
}

function stat({ disk, path }: Omit<Inode, "number">, isImplied: boolean, linkCount = 1n): Stat {
  const isDirectory = isImplied || disk.isDirectory(path);
  if (isDirectory === undefined) throw refusal("no-entry");
  const size = BigInt(isDirectory ? 0 : (disk.read(path)?.length ?? 0));
  return { type: isDirectory ? "directory" : "regular-file", linkCount, size };
}

export class DirectoryEntryStream {
  readonly #entries: { type: Kind; name: string }[];

  constructor(entries: { type: Kind; name: string }[]) {
    this.#entries = entries;
  }

  readDirectoryEntry(): { type: Kind; name: string } | undefined {
    return this.#entries.pop();
  }
}

export class Descriptor {
  readonly #context: Context;
  readonly #inode: Inode;
  readonly #flags: Flags;

  constructor(context: Context, path: string, flags: Flags) {
    this.#context = context;
    this.#inode = context.disk.inode(path);
    this.#flags = flags;
  }

  openAt(_links: unknown, name: string, how: Flags, flags: Flags): Descriptor {
    const context = this.#context;
    const changes = how.create || how.truncate || flags.write;
    const { path, isImplied } = this.#reach(name, changes ? "write" : "read");
    const isDirectory = isImplied || context.disk.isDirectory(path);
    if (isDirectory === undefined && !how.create) throw refusal("no-entry");
    if (isDirectory !== undefined && how.create && how.exclusive) throw refusal("exist");
    if (isDirectory && changes) throw refusal("is-directory");
    if (!isDirectory && how.directory) throw refusal("not-directory");
    if (isDirectory === undefined || how.truncate) context.disk.resize(path, 0);
    if (changes) context.guard.note(isDirectory === undefined ? "creation" : "change", path);
    return new Descriptor(context, path, flags);
  }

  stat(): Stat {
    return stat(this.#inode, this.#permit("inspect"), this.#isRemoved ? 0n : 1n);
  }

  statAt(_links: unknown, name: string): Stat {
    const { path, isImplied } = this.#reach(name, "inspect");
    return stat({ disk: this.#context.disk, path }, isImplied);
  }

  getType(): Kind {
    return this.stat().type;
  }

  getFlags(): Flags {
    return this.#flags;
  }

  metadataHash(): Hash {
    return { lower: this.#inode.number, upper: 0n };
  }

  metadataHashAt(links: unknown, name: string): Hash {
    this.statAt(links, name);
    return { lower: this.#context.disk.inode(resolve(this.#inode.path, name)).number, upper: 0n };
  }

  isSameObject(other: Descriptor): boolean {
    return this.#inode === other.#inode;
  }

  read(length: bigint, offset: bigint): [Uint8Array, boolean] {
    const rest = this.#content().subarray(Number(offset));
    return [rest.subarray(0, Number(length)), rest.length <= length];
  }

  readViaStream(offset: bigint): InputStream {
    this.#content();
    return new InputStream(this.#context, (taken) =>
      this.#content().subarray(Number(offset) + taken),
    );
  }

  write(bytes: Uint8Array, offset: bigint): bigint {
    this.#requireWritable();
    this.#inode.disk.write(this.#inode.path, Number(offset), bytes);
    return BigInt(bytes.length);
  }

  writeViaStream(offset: bigint): OutputStream {
    let at = offset;
    return new OutputStream(this.#context, (bytes) => {
      at += this.write(bytes, at);
    });
  }

  appendViaStream(): OutputStream {
    return new OutputStream(this.#context, (bytes) => this.write(bytes, this.stat().size));
  }

  setSize(size: bigint): void {
    this.#requireWritable();
    this.#inode.disk.resize(this.#inode.path, Number(size));
  }

  readDirectory(): DirectoryEntryStream {
    const { disk, path } = this.#inode;
    const isImplied = this.#permit("read");
    if (!isImplied && !disk.isDirectory(path)) throw refusal("not-directory");
    const names = (isImplied ? [] : disk.list(path)).filter(
      (name) => !this.#context.guard.is_hidden(resolve(path, name)),
    );
    const kind = (name: string): Kind =>
      disk.isDirectory(resolve(path, name)) ? "directory" : "regular-file";
    return new DirectoryEntryStream(names.map((name) => ({ type: kind(name), name })));
  }

  createDirectoryAt(name: string): void {
    const { path, isImplied } = this.#reach(name, "make-directory");
    if (isImplied) throw refusal("exist");
    this.#context.disk.makeDirectory(path);
    this.#context.guard.note("creation", path);
  }

  removeDirectoryAt(name: string): void {
    this.#remove(name, true);
  }

  unlinkFileAt(name: string): void {
    this.#remove(name, false);
  }

  renameAt(name: string, other: Descriptor, newName: string): void {
    const { disk, guard } = this.#context;
    const [from, to] = [this.#reach(name, "move").path, other.#reach(newName, "move").path];
    if (namesDirectory(newName)) disk.requireDirectory(from);
    disk.rename(from, to);
    guard.note("action", "");
  }

  linkAt(_links: unknown, _name: string, other: Descriptor, link: string): never {
    return other.symlinkAt("", link);
  }

  symlinkAt(_target: string, link: string): never {
    this.#context.guard.refuse_link(resolve(this.#inode.path, link));
    throw refusal("not-permitted");
  }

  readlinkAt(name: string): never {
    this.statAt(undefined, name);
    throw refusal("invalid");
  }

  setTimes(): never {
    throw refusal("unsupported");
  }

  setTimesAt(): never {
    throw refusal("unsupported");
  }

  sync(): void {}

  syncData(): void {}

  advise(): void {}

  get #isRemoved(): boolean {
    return this.#inode.disk !== this.#context.disk;
  }

  /** What was removed has no path left to judge, and no effect on the project. */
  #permit(intent: Intent): boolean {
    return !this.#isRemoved && permit(this.#context, this.#inode.path, intent);
  }

  #reach(name: string, intent: Intent): { path: string; isImplied: boolean } {
    if (this.#isRemoved) throw refusal("no-entry");
    return reach(this.#context, this.#inode.path, name, intent);
  }

  #content(): Uint8Array {
    const { disk, path } = this.#inode;
    const bytes = this.#permit("read") ? undefined : disk.read(path);
    if (!bytes) throw refusal(disk.isDirectory(path) ? "is-directory" : "no-entry");
    return bytes;
  }

  #requireWritable(): void {
    if (!this.#flags.write) throw refusal("bad-descriptor");
    this.#permit("write");
    if (!this.#isRemoved) this.#context.guard.note("change", this.#inode.path);
  }

  #remove(name: string, isDirectory: boolean): void {
    const { path } = this.#reach(name, "move");
    this.#context.disk.remove(path, isDirectory);
    this.#context.guard.note("removal", path);
  }
}

export function fileModes(context: Context): object {
  const locate = (name: string, intent: Intent): string => {
    const path = resolve(ROOT, name);
    const verdict = context.guard.permit(path, intent, context.disk.isDirectory(path));
    if (verdict === "denied")
      throw refusal({ tag: "denied", val: `the provider may not use ${JSON.stringify(name)}` });
    if (context.disk.isDirectory(path) !== undefined) return path;
    throw refusal({
      tag: "failed",
      val: `${JSON.stringify(name)} has no mode: no such file or directory`,
    });
  };
  return {
    get: (name: string): number => context.disk.mode(locate(name, "read")),
    set(name: string, mode: number): void {
      if (mode > 0o777) {
        throw refusal({
          tag: "invalid",
          val: { message: `the mode 0o${mode.toString(8)} is beyond 0o777` },
        });
      }
      const path = locate(name, "write");
      context.disk.setMode(path, mode);
      context.guard.note("change", path);
    },
  };
}
