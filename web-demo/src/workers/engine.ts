import * as engine from "gabion/engine";
import { withFixes } from "./fixes.js";
import { type Changes, type Contents, Mirror } from "./mirror.js";
import { serve } from "./serve.js";

export type News = { changes: Changes } | { event: engine.ApplyEvent } | { log: engine.Log };
export type EngineJobs = typeof jobs;

/** A project's stack files, and the one that is used. */
export interface Stacks {
  readonly stacks: string[];
  readonly stack: string | undefined;
}

interface Cursor {
  readonly files: engine.Files;
  readonly path: string;
  readonly offset: number;
}

/** A provider that logs for ever must not bury the page, which holds the Stop button. */
const MOST_LOGS = 500;

const transpiler = () => import("@bytecodealliance/jco-transpile/component");

let planned: { plan: engine.Plan; mirror: Mirror } | undefined;
let onLog: ((log: engine.Log) => void) | undefined;

const jobs = {
  async check({ files, stack: chosen }: Pick<Contents, "files" | "stack">) {
    const { stacks, stack } = await stacksOf(files, chosen);
    const diagnostics = [];
    // The other stack files add only what is wrong in themselves.
    for (const each of [stack, ...stacks.filter((path) => path !== stack)]) {
      const project = { files, stack: each, transpiler };
      const found = (await engine.check(project)).diagnostics.filter(
        ({ path }) => each === stack || path === each,
      );
      diagnostics.push(...(await withFixes(project, found)));
    }
    const graph = await engine.graph({ files, transpiler }).catch(() => undefined);
    return { diagnostics, graph, stacks, stack };
  },

  complete: ({ files, path, offset }: Cursor) =>
    engine.complete({ files, transpiler }, path, offset),

  hover: ({ files, path, offset }: Cursor) => engine.hover({ files, transpiler }, path, offset),

  format: ({ text, path }: { text: string; path: string }) => engine.format(text, path),

  async plan(
    { contents, destroy }: { contents: Contents; destroy: boolean },
    tell: (found: Stacks) => void,
  ): Promise<engine.Plan> {
    planned = onLog = undefined;
    const mirror = new Mirror(contents);
    const found = await stacksOf(contents.files, contents.stack);
    tell(found);
    const project = await stored({ ...contents, objects: mirror, stack: found.stack });
    const plan = await engine.plan({ ...project, onLog: (log) => onLog?.(log) }, { destroy });
    planned = { plan, mirror };
    return { ...plan, json: await indented(plan.json) };
  },

  /** Carries out the last plan. */
  async apply(_: undefined, tell: (news: News) => void) {
    if (!planned) throw new Error("The plan was lost when the engine stopped. Plan again.");
    const { plan, mirror } = planned;
    let logs = 0;
    planned = undefined;
    mirror.onChanges = (changes) => tell({ changes });
    onLog = (log) => {
      if (logs++ < MOST_LOGS) tell({ log });
    };
    const { promise: applied, resolve: onApplied } = Promise.withResolvers<engine.Applied>();
    try {
      for await (const event of engine.apply(plan, { onApplied })) tell({ event });
      return applied;
    } finally {
      mirror.report();
    }
  },

  snapshots: async (contents: Contents) => engine.snapshots(await stored(contents)),

  state: async ({ contents, revision }: { contents: Contents; revision: string | undefined }) =>
    engine.state(await stored(contents), { revision }),

  inspect: (component: Uint8Array) => engine.inspect(component, transpiler),
};

/** The first stack file stands in for a choice that is no longer there. */
async function stacksOf(files: engine.Files, chosen: string | undefined): Promise<Stacks> {
  const stacks = await engine.stacks({ files });
  return { stacks, stack: stacks.find((path) => path === chosen) ?? stacks[0] };
}

async function stored(contents: Contents): Promise<engine.Project> {
  const { files, attributes, objects, key } = contents;
  engine.setAttributes(files, attributes);
  const { stack } = await stacksOf(files, contents.stack);
  return { files, stack, key, store: engine.memoryStores(objects), transpiler };
}

/** `JSON.parse` would round long numbers. What nests too deep for the selector stays on one line. */
async function indented(json: string): Promise<string> {
  const { render, select, SelectError } = await import("gabion/select");
  try {
    return render(select(json));
  } catch (thrown) {
    if (thrown instanceof SelectError) return json;
    throw thrown;
  }
}

serve(jobs);
