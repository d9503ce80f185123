import * as engine from "gabion/engine";
import { type Changes, type Contents, Mirror } from "./mirror.js";
import { serve } from "./serve.js";

export type News = { changes: Changes } | { event: engine.ApplyEvent } | { log: engine.Log };
export type EngineJobs = typeof jobs;

/** A provider that logs for ever must not bury the page, which holds the Stop button. */
const MOST_LOGS = 500;

const transpiler = () => import("@bytecodealliance/jco-transpile/component");

/** By the project's key. The engine ties modes and empty directories to the identity of a map. */
const disks = new Map<string, engine.Files>();
let planned: { plan: engine.Plan; mirror: Mirror } | undefined;
let onLog: ((log: engine.Log) => void) | undefined;

const jobs = {
  async check(files: engine.Files) {
    const { diagnostics } = await engine.check({ files, transpiler });
    return { diagnostics, graph: await engine.graph({ files, transpiler }).catch(() => undefined) };
  },

  format: ({ text, path }: { text: string; path: string }) => engine.format(text, path),

  async plan({ contents, destroy }: { contents: Contents; destroy: boolean }) {
    const { key } = contents;
    const files = disks.get(key) ?? new Map();
    disks.set(key, files);
    files.clear();
    for (const [path, content] of contents.files) files.set(path, content);
    const mirror = new Mirror({ ...contents, files });
    const store = engine.memoryStore(mirror);
    planned = onLog = undefined;
    const project = { files, store, key, transpiler, onLog: (log: engine.Log) => onLog?.(log) };
    planned = { plan: await engine.plan(project, { destroy }), mirror };
    return planned.plan;
  },

  /** Carries out the last plan, and pauses after each event so that an eye can follow. */
  async apply({ pauseMs }: { pauseMs: number }, tell: (news: News) => void) {
    if (!planned) throw new Error("The plan was lost when the engine stopped. Plan again.");
    const { plan, mirror } = planned;
    let logs = 0;
    planned = undefined;
    mirror.onChanges = (changes) => tell({ changes });
    onLog = (log) => {
      if (logs++ < MOST_LOGS) tell({ log });
    };
    try {
      for await (const event of engine.apply(plan)) {
        tell({ event });
        if (pauseMs > 0) await new Promise((resolve) => setTimeout(resolve, pauseMs));
      }
    } finally {
      mirror.report();
    }
  },

  outputs: (contents: Contents) => engine.outputs(stored(contents)),

  snapshots: (contents: Contents) => engine.snapshots(stored(contents)),

  state: ({ contents, revision }: { contents: Contents; revision: string }) =>
    engine.state(stored(contents), { revision }),

  inspect: (component: Uint8Array) => engine.inspect(component, transpiler),
};

function stored({ files, objects, key }: Contents): engine.Project {
  return { files, key, store: engine.memoryStore(objects), transpiler };
}

serve(jobs);
