import { type Look, lookOf } from "../src/graph/look.js";
import type { Graph } from "../src/graph/view.js";
import type { FoldedGraph, FoldedNode, Frame, Line, Status, Step } from "./frames.js";
import { duration } from "./time.js";

const LINES_KEPT = 5000;

/** All that the frames have told so far. */
export class Run {
  folded: FoldedGraph | undefined;
  graph: Graph | undefined;
  status: Status | undefined;
  /** By id. */
  readonly steps = new Map<number, Step>();
  lines: Line[] = [];
  /** When the connection broke, unless it has been made again. */
  lostAt: number | undefined;
  /** The steps of each node, and of each composite those inside it. */
  readonly #members = new Map<string, Map<number, Step>>();
  #nodes = new Map<string, FoldedNode>();
  /** The program's clock may be another machine's, at the far end of a tunnel. */
  #clockOffset = 0;

  get now(): number {
    return this.lostAt ?? Date.now() + this.#clockOffset;
  }

  get isOver(): boolean {
    return this.status?.isLast ?? false;
  }

  take({ now, graph, steps, lines, status }: Frame): void {
    this.#clockOffset = now - Date.now();
    this.lostAt = undefined;
    this.status = status ?? this.status;
    if (graph) this.#takeGraph(graph);
    for (const step of steps) this.#takeStep(step);
    // A new connection starts from the beginning.
    const last = this.lines.at(-1)?.number ?? -1;
    this.lines = this.lines.concat(lines.filter(({ number }) => number > last)).slice(-LINES_KEPT);
  }

  addressOf(node: number | null): string | undefined {
    return node === null ? undefined : this.folded?.nodes[node]?.address;
  }

  look(address: string): Look {
    const steps = [...(this.#members.get(address)?.values() ?? [])];
    const bare = steps.length === 0 ? this.#nodes.get(address) : undefined;
    if (bare?.isDeferred) return { tone: "idle", caption: "in a later round" };
    if (bare?.isLeaving) {
      const isGone = this.status?.phase === "succeeded";
      return { tone: isGone ? "destroyed" : "idle", caption: isGone ? "forgotten" : "to forget" };
    }
    const look = lookOf(steps, this.isOver);
    const time =
      look.share === undefined && look.tone !== "halted" ? this.timeOf(steps) : undefined;
    return time ? { ...look, caption: `${look.caption} · ${time}` } : look;
  }

  /** From the first start to the last end, or to now. Nothing if none has started, or one was cut off. */
  timeOf(steps: readonly Step[]): string | undefined {
    let [first, last] = [Infinity, -Infinity];
    for (const { startedAt, elapsed } of steps) {
      if (startedAt === null || (elapsed === null && this.isOver)) continue;
      first = Math.min(first, startedAt);
      last = Math.max(last, elapsed === null ? this.now : startedAt + elapsed);
    }
    return first === Infinity ? undefined : duration(last - first);
  }

  #takeGraph(folded: FoldedGraph): void {
    this.folded = folded;
    const name = (node: number): string => this.addressOf(node) ?? "";
    this.graph = {
      nodes: folded.nodes.map(({ address, category, composite }) => ({
        address,
        category,
        composite,
      })),
      edges: folded.edges.map(([from, to]) => ({ from: name(from), to: name(to) })),
    };
    this.#nodes = new Map(folded.nodes.map((node) => [node.address, node]));
  }

  #takeStep(step: Step): void {
    this.steps.set(step.id, step);
    let holder = this.addressOf(step.node);
    while (holder) {
      this.#members.set(holder, (this.#members.get(holder) ?? new Map()).set(step.id, step));
      holder = holder.slice(0, Math.max(0, holder.lastIndexOf("/")));
    }
  }
}
