// Workers start on their first job, and again after Stop. The page holds all that must outlive one.

import { proxy, type Remote, wrap } from "comlink";
import type { Diagnostic } from "gabion/engine";
import type { EngineJobs } from "./engine.js";
import type { MarkerJobs } from "./markers.js";
import type { SelectJobs } from "./select.js";
import type { Job, Perform } from "./serve.js";

export class Failure extends Error {
  readonly diagnostics: readonly Diagnostic[];

  constructor(name: string, message: string, diagnostics?: readonly Diagnostic[]) {
    super(message);
    this.name = name;
    this.diagnostics = diagnostics?.length
      ? diagnostics
      : [{ code: "", severity: "error", message }];
  }

  get isStop(): boolean {
    return this.name === "Stopped";
  }
}

/** For a `catch` block. Anything else is a bug of the page, and is thrown on. */
export function asFailure(thrown: unknown): Failure {
  if (thrown instanceof Failure) return thrown;
  throw thrown;
}

class Background<Jobs extends Record<string, Job>> {
  readonly #start: () => Worker;
  /** What rejects each job in progress. */
  readonly #pending = new Set<(failure: Failure) => void>();
  #live: { worker: Worker; perform: Remote<Perform> } | undefined;

  constructor(start: () => Worker) {
    this.#start = start;
  }

  get isBusy(): boolean {
    return this.#pending.size > 0;
  }

  /** Rejects with a `Failure`. */
  run<Name extends keyof Jobs & string>(
    job: Name,
    request: Parameters<Jobs[Name]>[0],
    hear?: Parameters<Jobs[Name]>[1],
  ): Promise<Awaited<ReturnType<Jobs[Name]>>> {
    const { promise, resolve, reject } = Promise.withResolvers<unknown>();
    this.#live ??= this.#connect();
    this.#live
      .perform(
        job,
        request,
        hear && proxy((news: never) => this.#pending.has(reject) && hear(news)),
      )
      .then(resolve, (it) => reject(new Failure(it.name, it.message, it.diagnostics)));
    this.#pending.add(reject);
    announce();
    return promise.finally(() => {
      this.#pending.delete(reject);
      announce();
    }) as never;
  }

  end(reason: Failure): void {
    this.#live?.worker.terminate();
    this.#live = undefined;
    for (const reject of this.#pending) reject(reason);
  }

  #connect() {
    const worker = this.#start();
    worker.onerror = ({ message }) =>
      this.end(new Failure("WorkerError", message || "The worker did not load. Try again."));
    return { worker, perform: wrap<Perform>(worker) };
  }
}

// Vite finds a worker only where its constructor is written out in full.
const startEngine = () => new Worker(new URL("./engine.ts", import.meta.url), { type: "module" });
export const engineWorker = new Background<EngineJobs>(startEngine);
/** Apart from the factory's, so that it can be ended without harm to a plan or an apply. */
export const inspectionWorker = new Background<EngineJobs>(startEngine);
export const markerWorker = new Background<MarkerJobs>(
  () => new Worker(new URL("./markers.ts", import.meta.url), { type: "module" }),
);
export const selectWorker = new Background<SelectJobs>(
  () => new Worker(new URL("./select.ts", import.meta.url), { type: "module" }),
);

const workers = [engineWorker, inspectionWorker, markerWorker, selectWorker];
let listener: ((isBusy: boolean) => void) | undefined;

export function onBusyChange(hear: (isBusy: boolean) => void): void {
  listener = hear;
}

export function stopAll(): void {
  for (const worker of workers) {
    if (worker.isBusy) worker.end(new Failure("Stopped", "Stopped before it finished."));
  }
}

function announce(): void {
  listener?.(workers.some((worker) => worker.isBusy));
}
