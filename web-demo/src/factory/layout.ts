// Puts each node in a row below all that it waits for.

import type { Graph } from "gabion/engine";

export const NODE = { width: 148, height: 42 };
const GAP = { x: 18, y: 24 };

export interface Slot {
  x: number;
  readonly y: number;
  /** Zero for a place where an edge passes through a row. */
  readonly width: number;
  readonly above: Slot[];
}

export interface Layout {
  readonly width: number;
  readonly height: number;
  /** By address. `x` is the middle, counted from the middle of the drawing, and `y` is the top. */
  readonly slots: Map<string, Slot>;
  readonly routes: { from: string; to: string; slots: Slot[] }[];
}

export function layOut(graph: Graph): Layout {
  const depthOf = depths(graph);
  const rows: Slot[][] = [];
  const place = (depth: number, width: number): Slot => {
    const slot = { x: 0, y: depth * (NODE.height + GAP.y), width, above: [] };
    rows[depth] ??= [];
    rows[depth].push(slot);
    return slot;
  };
  const slots = new Map(
    graph.nodes.map(({ address }) => [address, place(depthOf(address), NODE.width)]),
  );
  const routes = graph.edges.flatMap(({ from, to }) => {
    const [first, last] = [slots.get(to), slots.get(from)];
    if (!first || !last) return [];
    const route = [first];
    for (let depth = depthOf(to) + 1; depth < depthOf(from); depth++) route.push(place(depth, 0));
    route.push(last);
    for (const [at, slot] of route.slice(0, -1).entries()) route[at + 1]?.above.push(slot);
    return { from, to, slots: route };
  });
  const width = Math.max(0, ...rows.map(spread));
  return { width, height: rows.length * (NODE.height + GAP.y) - GAP.y, slots, routes };
}

/** The engine refuses a cycle, so the recursion ends. */
function depths({ edges }: Graph): (address: string) => number {
  const waits = Map.groupBy(edges, ({ from }) => from);
  const known = new Map<string, number>();
  const depthOf = (address: string): number => {
    const depth =
      known.get(address) ??
      Math.max(-1, ...(waits.get(address) ?? []).map(({ to }) => depthOf(to))) + 1;
    known.set(address, depth);
    return depth;
  };
  return depthOf;
}

/** Orders a row by what is above it, so that few edges cross, and gives its width. */
function spread(row: Slot[]): number {
  const pull = ({ above }: Slot): number =>
    above.reduce((sum, { x }) => sum + x, 0) / (above.length || 1);
  row.sort((a, b) => pull(a) - pull(b));
  const width = row.reduce((sum, slot) => sum + slot.width + GAP.x, -GAP.x);
  let left = -width / 2;
  for (const slot of row) {
    slot.x = left + slot.width / 2;
    left += slot.width + GAP.x;
  }
  return width;
}
