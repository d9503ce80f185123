// Drives the engine's work on one project. The engine waits only for what it has asked the bridge for.

import * as wasm from "../../generated/engine/bindings.js";
import type { Project, Signal } from "../engine.js";
import { Bridge } from "./bridge.js";

/** How long work may go on before timers and messages, such as an abort, get their turn. */
const TURN_MS = 15;

/** After a trap, the instance is unsound. This replaces it, and tells whether there was one. */
export function restart(thrown: unknown): boolean {
  const isTrap =
    thrown instanceof WebAssembly.RuntimeError ||
    thrown instanceof RangeError ||
    (thrown instanceof Error && thrown.name === "InternalError");
  if (isTrap) wasm.__wbg_reset_state();
  return isTrap;
}

export class Run {
  readonly #bridge: Bridge;
  readonly #session: wasm.Session;

  constructor(project: Project, inputs: string | undefined) {
    this.#bridge = new Bridge(project);
    const hasStore = project.store !== undefined;
    this.#session = new wasm.Session(this.#bridge, project.stack, inputs, project.key, hasStore);
  }

  /** For work that changes nothing. It starts again if it has met a component not yet transpiled. */
  async perform(work: (session: wasm.Session) => string[] | wasm.Task): Promise<string[]> {
    for (;;) {
      try {
        const started = work(this.#session);
        const lines = Array.isArray(started) ? started : await collect(this.#drive(started));
        if (!(await this.#bridge.compileWanted())) return lines;
      } catch (thrown) {
        if (typeof thrown !== "string" || !(await this.#bridge.compileWanted())) throw thrown;
      }
    }
  }

  async *apply(failFast: boolean, signal: Signal | undefined): AsyncGenerator<string> {
    this.#bridge.disk.scan();
    const lines = this.#drive(this.#session.apply(failFast));
    let isLeftEarly = false;
    const drain = (): void => {
      this.#session.drain();
      this.#bridge.wake();
    };
    // A provider's log may abort while the engine is at work, which must not be entered again.
    const onAbort = (): void => queueMicrotask(drain);
    if (signal?.aborted) drain();
    signal?.addEventListener("abort", onAbort);
    try {
      for (;;) {
        const next = await lines.next();
        if (next.done) return;
        isLeftEarly = true;
        yield next.value;
        isLeftEarly = false;
      }
    } finally {
      signal?.removeEventListener("abort", onAbort);
      if (isLeftEarly) {
        drain();
        await collect(lines);
      }
    }
  }

  async *#drive(task: wasm.Task): AsyncGenerator<string> {
    let turnEnd = performance.now() + TURN_MS;
    try {
      for (;;) {
        const woken = this.#bridge.nextWaking();
        const last = task.poll();
        yield* this.#bridge.takeLines();
        if (last) {
          task.free();
          return yield* last;
        }
        await woken;
        if (performance.now() > turnEnd) {
          await new Promise((resolve) => setTimeout(resolve));
          turnEnd = performance.now() + TURN_MS;
        }
      }
    } finally {
      this.#bridge.close();
    }
  }
}

async function collect(lines: AsyncIterable<string>): Promise<string[]> {
  const all = [];
  for await (const line of lines) all.push(line);
  return all;
}
