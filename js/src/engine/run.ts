// Drives the engine's work on one project. The engine waits only for what it has asked the bridge for.

import * as wasm from "../../generated/engine/bindings.js";
import type { LinkedProject, Project, Signal } from "../engine.js";
import { Bridge } from "./bridge.js";

/** How long work may go on before timers and messages, such as an abort, get their turn. */
const TURN_MS = 15;

let restarts = 0;

/** After a trap, the instance is unsound. This replaces it, and tells whether there was one. */
export function restart(thrown: unknown): boolean {
  const isTrap =
    thrown instanceof WebAssembly.RuntimeError ||
    thrown instanceof RangeError ||
    (thrown instanceof Error && thrown.name === "InternalError");
  if (!isTrap) return false;
  wasm.__wbg_reset_state();
  restarts += 1;
  return true;
}

export class Run {
  readonly #bridge: Bridge;
  readonly #session: wasm.Session;
  readonly #restarts = restarts;

  constructor(project: Project, inputs: string | undefined) {
    this.#bridge = new Bridge(project);
    const links = Object.entries(project.upstream ?? {}).map(([name, it]) => [name, keeping(it)]);
    const all = JSON.stringify({ ...keeping(project), upstream: Object.fromEntries(links) });
    this.#session = new wasm.Session(this.#bridge, project.stack, inputs, all);
  }

  /** For work that changes nothing. It starts again if it has met a component not yet transpiled. */
  async perform(work: (session: wasm.Session) => string[] | wasm.Task): Promise<string[]> {
    for (;;) {
      try {
        const started = work(this.#live(this.#session));
        const lines = Array.isArray(started) ? started : await collect(this.#drive(started));
        if (!(await this.#bridge.compileWanted())) return lines;
      } catch (thrown) {
        if (typeof thrown !== "string" || !(await this.#bridge.compileWanted())) throw thrown;
      }
    }
  }

  async *apply(failFast: boolean, signal: Signal | undefined): AsyncGenerator<string> {
    this.#bridge.disk.scan();
    const lines = this.#drive(this.#live(this.#session).apply(failFast));
    const finish = async (): Promise<string[]> => {
      if (this.#restarts === restarts) this.#session.drain();
      this.#bridge.wake();
      return collect(lines);
    };
    // A stopped apply ends, and frees the lock, whether or not anyone reads on.
    let rest = signal?.aborted ? finish() : undefined;
    // A provider's log may abort while the engine is at work, which must not be entered again.
    const onAbort = (): void =>
      queueMicrotask(() => {
        rest ??= finish();
        rest.catch(() => {});
      });
    let hasThrown = false;
    signal?.addEventListener("abort", onAbort);
    try {
      while (!rest) {
        const next = await lines.next();
        if (next.done) break;
        yield next.value;
      }
      yield* (await rest) ?? [];
    } catch (thrown) {
      hasThrown = true;
      throw thrown;
    } finally {
      signal?.removeEventListener("abort", onAbort);
      if (!hasThrown) throwFailure(await (rest ?? finish()));
    }
  }

  /** What Rust gave us is gone once other work has trapped. */
  #live<T>(object: T): T {
    if (this.#restarts === restarts) return object;
    const [code, message] = [
      "gabion.limit.engine",
      "other work made the engine restart; plan again",
    ];
    throw JSON.stringify({ code, diagnostics: [{ code, severity: "error", message }] });
  }

  async *#drive(task: wasm.Task): AsyncGenerator<string> {
    let turnEnd = performance.now() + TURN_MS;
    try {
      for (;;) {
        const woken = this.#bridge.nextWaking();
        const last = this.#live(task).poll();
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

/** `Keeping` in `js/crates/engine/src/backends.rs` reads it. */
function keeping({ key, store }: LinkedProject): object {
  return { key, hasStore: store !== undefined, servesAll: typeof store === "function" };
}

async function collect(lines: AsyncIterable<string>): Promise<string[]> {
  const all = [];
  for await (const line of lines) all.push(line);
  return all;
}

/** Whoever has left the loop expects an interruption, but must hear of anything else. */
function throwFailure(lines: readonly string[]): void {
  for (const line of lines) {
    const { kind, code } = JSON.parse(line);
    if (kind === "apply-error" && code !== "gabion.apply.interrupted") throw line;
  }
}
