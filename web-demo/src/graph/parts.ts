// Splits a graph into its connected parts. Nothing here recurses, since a chain may be thousands long.

/** The positions of a node, and of one that it waits for. */
export type Edge = readonly [waiting: number, awaited: number];

export interface Part {
  /** Each node comes after those that it waits for, but where there is a cycle. */
  readonly ranks: number[][];
  readonly edges: Edge[];
  /** How many vertices a layered layout has: one for each node, and for each rank that an edge spans. */
  readonly cost: number;
}

interface Vertex {
  readonly node: number;
  readonly edges: Edge[];
  readonly awaited: Vertex[];
  readonly waiting: Vertex[];
  rank: number;
}

export function partsOf(count: number, edges: readonly Edge[]): Part[] {
  const vertices = Array.from(
    { length: count },
    (_, node): Vertex => ({ node, edges: [], awaited: [], waiting: [], rank: 0 }),
  );
  for (const edge of edges) {
    const [waiting, awaited] = [vertices[edge[0]], vertices[edge[1]]];
    if (!waiting || !awaited) continue;
    waiting.edges.push(edge);
    waiting.awaited.push(awaited);
    awaited.waiting.push(waiting);
  }
  rank(vertices);

  const parts: Part[] = [];
  const left = new Set(vertices);
  for (const first of left) {
    const members = new Set([first]);
    for (const member of members) {
      left.delete(member);
      for (const next of [...member.awaited, ...member.waiting]) members.add(next);
    }
    parts.push(describe([...members].sort((a, b) => a.node - b.node)));
  }
  return parts;
}

function rank(vertices: Vertex[]): void {
  const unmet = new Map(vertices.map((vertex) => [vertex, vertex.awaited.length]));
  const ready = vertices.filter(({ awaited }) => awaited.length === 0);
  for (const vertex of ready) {
    for (const next of vertex.waiting) {
      next.rank = Math.max(next.rank, vertex.rank + 1);
      unmet.set(next, (unmet.get(next) ?? 0) - 1);
      if (unmet.get(next) === 0) ready.push(next);
    }
  }
}

function describe(members: Vertex[]): Part {
  const ranks: number[][] = [];
  let cost = members.length;
  for (const { node, rank, awaited } of members) {
    while (ranks.length <= rank) ranks.push([]);
    ranks[rank]?.push(node);
    for (const other of awaited) cost += Math.max(1, rank - other.rank);
  }
  return { ranks, edges: members.flatMap(({ edges }) => edges), cost };
}
