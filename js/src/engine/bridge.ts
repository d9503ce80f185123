// What the engine asks of JavaScript. `js/crates/engine/src/bridge.rs` is the other side.

import type * as wasm from "../../generated/engine/bindings.js";
import type { LinkedProject, Project, Store } from "../engine.js";
import { builtIn, type Compiled, cached, compile } from "./compile.js";
import { Instances } from "./component.js";
import { Disk, ROOT } from "./disk.js";
import { ask, storeOf } from "./stores.js";

const locked = new WeakSet<object>();
/** A longer timer would fire at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export class Bridge {
  readonly disk: Disk;
  readonly #project: Project;
  /** By the name of their link. The stack's own has none. */
  readonly #stores = new Map<string | undefined, Store | Error>();
  #hasLock = false;
  /** By path: components that were asked for too early, and then each one or why it is unfit. */
  readonly #wanted = new Map<string, Uint8Array>();
  readonly #loaded = new Map<string, Compiled | string>();
  readonly #timers = new Set<ReturnType<typeof setTimeout>>();
  #lines: string[] = [];
  wake: () => void = () => {};

  constructor(project: Project) {
    this.#project = project;
    this.disk = new Disk(project.files);
  }

  read(path: string): Uint8Array | undefined {
    return this.disk.read(inProject(path));
  }

  isDirectory(path: string): boolean | undefined {
    return this.disk.isDirectory(inProject(path));
  }

  mode(path: string): number {
    return this.disk.mode(inProject(path));
  }

  list(directory: string): string[] {
    return this.disk.list(inProject(directory));
  }

  lend(path: string, bytes: Uint8Array | undefined, mode: number): void {
    this.disk.lend(path, bytes, mode);
  }

  component(name: string, isBuiltIn: boolean): Instances {
    const bytes = isBuiltIn ? undefined : this.read(name);
    const found = bytes ? (this.#loaded.get(name) ?? cached(bytes)) : builtIn(name);
    if (typeof found === "object") return new Instances(found, this.disk);
    if (bytes && found === undefined) this.#wanted.set(name, bytes);
    throw found ?? "the npm package does not have it";
  }

  /** Tells whether there were any. */
  async compileWanted(): Promise<boolean> {
    const wanted = [...this.#wanted];
    this.#wanted.clear();
    for (const [path, bytes] of wanted) {
      this.#loaded.set(path, await compile(bytes, this.#project.transpiler).catch(String));
    }
    return wanted.length > 0;
  }

  log(library: string, address: string | undefined, text: string): void {
    // What the listener throws must not pass through the engine.
    queueMicrotask(() => this.#project.onLog?.({ library, address, text }));
  }

  emit(line: string): void {
    this.#lines.push(line);
  }

  takeLines(): string[] {
    return this.#lines.splice(0);
  }

  useStore(stack: string, link: string | undefined): void {
    const { upstream = {}, files, store: own } = this.#project;
    const linked = new Map(Object.entries(upstream));
    const shared: LinkedProject = typeof own === "function" ? { store: own } : {};
    const given = link === undefined ? this.#project : (linked.get(link) ?? shared);
    const store = given.store ?? storeOf(given.files ?? files, stack);
    try {
      this.#stores.set(link, typeof store === "function" ? store(stack) : store);
    } catch (thrown) {
      // It must not pass through the engine, so the first request fails with it.
      this.#stores.set(link, thrown instanceof Error ? thrown : new Error(String(thrown)));
    }
  }

  request(
    operation: string,
    parameters: unknown[],
    link: string | undefined,
    reply: wasm.Reply,
  ): void {
    this.#answer(operation, parameters, this.#stores.get(link))
      .then(
        (value) => reply.resolve(value),
        (error) => reply.reject(error instanceof Error ? error.message : String(error)),
      )
      // The engine may have been replaced meanwhile. The next poll reports that.
      .catch(() => {})
      .then(() => this.wake());
  }

  async #answer(
    operation: string,
    parameters: unknown[],
    store: Store | Error | undefined,
  ): Promise<unknown> {
    if (operation === "sleep") return this.#sleep(Number(parameters[0]));
    if (!store) throw new Error("no store was chosen");
    if (store instanceof Error) throw store;
    if (operation !== "lock") return ask(store, operation, parameters);
    if (locked.has(store)) return false;
    locked.add(store);
    this.#hasLock = true;
    return true;
  }

  async #sleep(milliseconds: number): Promise<void> {
    for (let rest = milliseconds; rest > 0; rest -= LONGEST_TIMER_MS) {
      const delay = Math.min(rest, LONGEST_TIMER_MS);
      await new Promise<void>((resolve) => {
        const timer = setTimeout(() => {
          this.#timers.delete(timer);
          resolve();
        }, delay);
        this.#timers.add(timer);
      });
    }
  }

  unlock(): void {
    const store = this.#stores.get(undefined);
    if (this.#hasLock && store) locked.delete(store);
    this.#hasLock = false;
  }

  nextWaking(): Promise<void> {
    return new Promise((resolve) => {
      this.wake = resolve;
    });
  }

  /** Leaves no timer to keep Node alive, and no lock. */
  close(): void {
    for (const timer of this.#timers) clearTimeout(timer);
    this.#timers.clear();
    this.unlock();
  }
}

function inProject(path: string): string {
  return path === "" ? ROOT : `${ROOT}/${path}`;
}
