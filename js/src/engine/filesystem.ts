// `wasi:filesystem` and `file-modes`. Every path is put to the guard before it is used.

import { type Context, refusal } from "./context.js";
import { ROOT, resolve } from "./disk.js";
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

function stat(context: Context, path: string): Stat {
  const isDirectory = permit(context, path, "inspect") || context.disk.isDirectory(path);
  if (isDirectory === undefined) throw refusal("no-entry");
  const size = BigInt(isDirectory ? 0 : (context.disk.read(path)?.length ?? 0));
  return { type: isDirectory ? "directory" : "regular-file", linkCount: 1n, size };
}

/** FNV-1a. It only has to tell files apart, and a file has no identity here but its path. */
function hash(path: string): Hash {
  const step = (sum: bigint, byte: number): bigint =>
    BigInt.asUintN(64, (sum ^ BigInt(byte)) * 0x100000001b3n);
  return { lower: new TextEncoder().encode(path).reduce(step, 0xcbf29ce484222325n), upper: 0n };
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
  readonly #path: string;
  readonly #flags: Flags;

  constructor(context: Context, path: string, flags: Flags) {
    this.#context = context;
    this.#path = path;
    this.#flags = flags;
  }

  openAt(_links: unknown, name: string, how: Flags, flags: Flags): Descriptor {
    const [context, path] = [this.#context, resolve(this.#path, name)];
    const changes = how.create || how.truncate || flags.write;
    const isDirectory =
      permit(context, path, changes ? "write" : "read") || context.disk.isDirectory(path);
    if (isDirectory === undefined && !how.create) throw refusal("no-entry");
    if (isDirectory !== undefined && how.create && how.exclusive) throw refusal("exist");
    if (isDirectory && changes) throw refusal("is-directory");
    if (!isDirectory && how.directory) throw refusal("not-directory");
    if (isDirectory === undefined || how.truncate) context.disk.resize(path, 0);
    if (changes) context.guard.note(isDirectory === undefined ? "creation" : "change", path);
    return new Descriptor(context, path, flags);
  }

  stat(): Stat {
    return stat(this.#context, this.#path);
  }

  statAt(_links: unknown, name: string): Stat {
    return stat(this.#context, resolve(this.#path, name));
  }

  getType(): Kind {
    return this.stat().type;
  }

  getFlags(): Flags {
    return this.#flags;
  }

  metadataHash(): Hash {
    return hash(this.#path);
  }

  metadataHashAt(links: unknown, name: string): Hash {
    this.statAt(links, name);
    return hash(resolve(this.#path, name));
  }

  isSameObject(other: Descriptor): boolean {
    return this.#path === other.#path;
  }

  read(length: bigint, offset: bigint): [Uint8Array, boolean] {
    const rest = this.#content().subarray(Number(offset));
    return [rest.subarray(0, Number(length)), rest.length <= length];
  }

  readViaStream(offset: bigint): InputStream {
    return new InputStream(this.#context, this.#content().subarray(Number(offset)));
  }

  write(bytes: Uint8Array, offset: bigint): bigint {
    this.#requireWritable();
    this.#context.disk.write(this.#path, Number(offset), bytes);
    return BigInt(bytes.length);
  }

  writeViaStream(offset: bigint): OutputStream {
    let at = offset;
    return new OutputStream(this.#context, (bytes) => {
      at += this.write(bytes, at);
    });
  }

  appendViaStream(): OutputStream {
    return this.writeViaStream(this.stat().size);
  }

  setSize(size: bigint): void {
    this.#requireWritable();
    this.#context.disk.resize(this.#path, Number(size));
  }

  readDirectory(): DirectoryEntryStream {
    const { disk, guard } = this.#context;
    const isImplied = permit(this.#context, this.#path, "read");
    if (!isImplied && !disk.isDirectory(this.#path)) throw refusal("not-directory");
    const names = (isImplied ? [] : disk.list(this.#path)).filter(
      (name) => !guard.is_hidden(resolve(this.#path, name)),
    );
    const kind = (name: string): Kind =>
      disk.isDirectory(resolve(this.#path, name)) ? "directory" : "regular-file";
    return new DirectoryEntryStream(names.map((name) => ({ type: kind(name), name })));
  }

  createDirectoryAt(name: string): void {
    const path = resolve(this.#path, name);
    if (permit(this.#context, path, "make-directory")) throw refusal("exist");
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
    const paths = [resolve(this.#path, name), resolve(other.#path, newName)] as const;
    for (const path of paths) permit(this.#context, path, "move");
    this.#context.disk.rename(...paths);
    this.#context.guard.note("action", "");
  }

  linkAt(_links: unknown, _name: string, other: Descriptor, link: string): never {
    return other.symlinkAt("", link);
  }

  symlinkAt(_target: string, link: string): never {
    this.#context.guard.refuse_link(resolve(this.#path, link));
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

  #content(): Uint8Array {
    const bytes = permit(this.#context, this.#path, "read")
      ? undefined
      : this.#context.disk.read(this.#path);
    if (!bytes)
      throw refusal(this.#context.disk.isDirectory(this.#path) ? "is-directory" : "no-entry");
    return bytes;
  }

  #requireWritable(): void {
    if (!this.#flags.write) throw refusal("bad-descriptor");
    permit(this.#context, this.#path, "write");
    this.#context.guard.note("change", this.#path);
  }

  #remove(name: string, isDirectory: boolean): void {
    const path = resolve(this.#path, name);
    permit(this.#context, path, "move");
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
