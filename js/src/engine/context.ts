// The call in progress, as the imports of a component see it.

import type * as wasm from "../../generated/engine/bindings.js";
import type { Disk } from "./disk.js";

const MOST_LOG_BYTES = 64 << 10;

/** What an import throws to give the guest the error case of a `result`. Anything else is a trap. */
export function refusal(payload: unknown): Error {
  // A missing file is an everyday answer, and `new Error` would record the stack for each.
  return Object.assign(Object.create(Error.prototype), { message: "refused", payload });
}

export class Context {
  readonly disk: Disk;
  isOutOfTime = false;
  #guard: wasm.Guard | undefined;
  #log: number[] = [];
  #logged = 0;

  constructor(disk: Disk) {
    this.disk = disk;
  }

  /** Nothing can interrupt a guest, so its deadline is looked at whenever it asks for something. */
  get guard(): wasm.Guard {
    if (!this.#guard) throw new Error("the call has ended");
    this.requireTime();
    return this.#guard;
  }

  requireTime(): void {
    this.isOutOfTime = this.#guard?.remaining_ms() === 0;
    if (this.isOutOfTime) throw new Error("the call is out of time");
  }

  begin(guard: wasm.Guard): void {
    this.#guard = guard;
    this.isOutOfTime = false;
    for (const directory of guard.directories_to_make()) this.disk.makeDirectories(directory);
  }

  log(bytes: Uint8Array): void {
    for (const byte of bytes.subarray(0, MOST_LOG_BYTES - this.#log.length)) this.#log.push(byte);
    this.#logged += bytes.length;
  }

  /** Gives the log. */
  end(): string {
    this.#guard?.free();
    this.#guard = undefined;
    if (this.#logged === 0) return "";
    const [kept, logged] = [this.#log, this.#logged];
    [this.#log, this.#logged] = [[], 0];
    // Only whole lines are kept, because half of a secret would escape masking.
    if (logged > kept.length) kept.length = kept.lastIndexOf(0x0a) + 1;
    const gap =
      logged > kept.length ? `[${logged - kept.length} bytes of the log were left out]\n` : "";
    return new TextDecoder().decode(new Uint8Array(kept)) + gap;
  }
}
