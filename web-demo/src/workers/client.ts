// Workers start on their first job, and again after Stop. The page holds all that must outlive one.

import type { Diagnostic } from "gabion/engine";
import type { EngineJobs } from "./engine.js";
import type { MarkerJobs } from "./markers.js";
import type { SelectJobs } from "./select.js";
import type { Job, Reply } from "./serve.js";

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

interface Pending {
  resolve(result: unknown): void;
  reject(failure: Failure): void;
  hear: ((news: never) => void) | undefined;
}

class Background<Jobs extends Record<string, Job>> {
  readonly #start: () => Worker;
  readonly #pending = new Map<number, Pending>();
  #worker: Worker | undefined;
  #lastId = 0;

  constructor(start: () => Worker) {
    this.#start = start;
  }

  get isBusy(): boolean {
    return this.#pending.size > 0;
  }

  /** Rejects with a `Failure`. */
  run<Name extends keyof Jobs>(
    job: Name,
    request: Parameters<Jobs[Name]>[0],
    hear?: Parameters<Jobs[Name]>[1],
  ): Promise<Awaited<ReturnType<Jobs[Name]>>> {
    const id = ++this.#lastId;
    this.#worker ??= this.#connect();
    this.#worker.postMessage({ id, job, request });
    return new Promise((resolve, reject) => {
      this.#pending.set(id, { resolve, reject, hear });
      announce();
    });
  }

  end(reason: Failure): void {
    this.#worker?.terminate();
    this.#worker = undefined;
    for (const { reject } of this.#pending.values()) reject(reason);
    this.#pending.clear();
    announce();
  }

  #connect(): Worker {
    const worker = this.#start();
    worker.onmessage = ({ data }) => this.#receive(data);
    worker.onerror = ({ message }) =>
      this.end(new Failure("WorkerError", message || "The worker did not load. Try again."));
    return worker;
  }

  #receive(reply: Reply): void {
    const pending = this.#pending.get(reply.id);
    if (reply.kind === "news") {
      pending?.hear?.(reply.news as never);
      return;
    }
    this.#pending.delete(reply.id);
    if (reply.kind === "result") pending?.resolve(reply.result);
    else pending?.reject(new Failure(reply.name, reply.message, reply.diagnostics));
    announce();
  }
}

// Vite finds a worker only where its constructor is written out in full.
export const engineWorker = new Background<EngineJobs>(
  () => new Worker(new URL("./engine.ts", import.meta.url), { type: "module" }),
);
export const markerWorker = new Background<MarkerJobs>(
  () => new Worker(new URL("./markers.ts", import.meta.url), { type: "module" }),
);
export const selectWorker = new Background<SelectJobs>(
  () => new Worker(new URL("./select.ts", import.meta.url), { type: "module" }),
);

const workers = [engineWorker, markerWorker, selectWorker];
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
