// `wasi:io`. Every stream here is always ready, so only a timer makes a guest wait.

import { type Context, refusal } from "./context.js";

export class IoError {
  /** An `error-code` of `wasi:filesystem`. */
  readonly code: string;

  constructor(code: string) {
    this.code = code;
  }

  toDebugString(): string {
    return this.code;
  }
}

export class Pollable {
  readonly #context: Context;
  readonly readyAt: number;

  constructor(context: Context, readyAt = 0) {
    this.#context = context;
    this.readyAt = readyAt;
  }

  ready(): boolean {
    return performance.now() >= this.readyAt;
  }

  /** A guest's call is synchronous, so this holds the thread. */
  block(): void {
    while (!this.ready()) {
      pause(
        Math.min(this.readyAt - performance.now(), this.#context.guard.remaining_ms() ?? Infinity),
      );
    }
  }
}

export function poll(pollables: Pollable[]): Uint32Array {
  pollables.reduce((first, other) => (other.readyAt < first.readyAt ? other : first)).block();
  return Uint32Array.from(pollables.keys()).filter((index) => pollables[index]?.ready());
}

/** Where a thread may not sleep, as on a page, this returns at once and its caller spins. */
function pause(milliseconds: number): void {
  if (typeof SharedArrayBuffer === "undefined" || typeof document !== "undefined") return;
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
}

/** The most that one write takes. */
const MOST_WRITTEN = 1n << 20n;

/** Gives a refusal of the file system the form that a stream's errors have. */
function streaming<T>(work: () => T): T {
  try {
    return work();
  } catch (thrown) {
    const code = (thrown as { payload?: string }).payload;
    throw code ? refusal({ tag: "last-operation-failed", val: new IoError(code) }) : thrown;
  }
}

export class InputStream {
  readonly #context: Context;
  readonly #after: (taken: number) => Uint8Array;
  #taken = 0;

  /** `after` gives what is left once so many bytes have been read. */
  constructor(context: Context, after: (taken: number) => Uint8Array) {
    this.#context = context;
    this.#after = after;
  }

  read(length: bigint): Uint8Array {
    const rest = streaming(() => this.#after(this.#taken));
    if (rest.length === 0) throw refusal({ tag: "closed" });
    const chunk = rest.subarray(0, Number(length));
    this.#taken += chunk.length;
    return chunk;
  }

  skip(length: bigint): bigint {
    return BigInt(this.read(length).length);
  }

  blockingSkip(length: bigint): bigint {
    return this.skip(length);
  }

  blockingRead(length: bigint): Uint8Array {
    return this.read(length);
  }

  subscribe(): Pollable {
    return new Pollable(this.#context);
  }
}

export class OutputStream {
  readonly #context: Context;
  readonly #take: (bytes: Uint8Array) => void;

  constructor(context: Context, take: (bytes: Uint8Array) => void) {
    this.#context = context;
    this.#take = take;
  }

  checkWrite(): bigint {
    return MOST_WRITTEN;
  }

  write(bytes: Uint8Array): void {
    streaming(() => this.#take(bytes));
  }

  writeZeroes(length: bigint): void {
    if (length > MOST_WRITTEN) throw new Error("it wrote more than `check-write` allows");
    this.write(new Uint8Array(Number(length)));
  }

  blockingWriteZeroesAndFlush(length: bigint): void {
    this.writeZeroes(length);
  }

  splice(source: InputStream, length: bigint): bigint {
    const bytes = source.read(length < MOST_WRITTEN ? length : MOST_WRITTEN);
    this.write(bytes);
    return BigInt(bytes.length);
  }

  blockingSplice(source: InputStream, length: bigint): bigint {
    return this.splice(source, length);
  }

  blockingWriteAndFlush(bytes: Uint8Array): void {
    this.write(bytes);
  }

  flush(): void {}

  blockingFlush(): void {}

  subscribe(): Pollable {
    return new Pollable(this.#context);
  }
}
