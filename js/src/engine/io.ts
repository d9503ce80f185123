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

export class InputStream {
  readonly #context: Context;
  #rest: Uint8Array;

  constructor(context: Context, bytes: Uint8Array) {
    this.#context = context;
    this.#rest = bytes;
  }

  read(length: bigint): Uint8Array {
    if (this.#rest.length === 0) throw refusal({ tag: "closed" });
    const chunk = this.#rest.subarray(0, Number(length));
    this.#rest = this.#rest.subarray(chunk.length);
    return chunk;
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
    return 1n << 20n;
  }

  write(bytes: Uint8Array): void {
    try {
      this.#take(bytes);
    } catch (thrown) {
      const code = (thrown as { payload?: string }).payload;
      throw code ? refusal({ tag: "last-operation-failed", val: new IoError(code) }) : thrown;
    }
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
