// Places the cards of a graph. Each connected part is laid out by itself, and the parts are set in rows.

import { graphlib, layout } from "@dagrejs/dagre";
import { type Edge, type Part, partsOf } from "./parts.js";

export interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Size {
  readonly width: number;
  readonly height: number;
}

export interface Drawing extends Size {
  /** By node, in reading order. */
  readonly centres: Map<number, Point>;
  /** From the node that is awaited to the one that waits. */
  readonly routes: Map<Edge, Point[]>;
}

/** The smallest scale at which labels can be read. */
export const READABLE = 0.85;
const GAP = { across: 14, down: 30, sideways: 44 };
/** Dagre needs about a second for this many vertices. Whatever is over goes in plain rows. */
const DAGRE_BUDGET = 1500;
/** Dagre cannot wrap a rank, so a wider one would be a long thin line. */
const WIDEST_RANK = 24;

export function arrange(count: number, edges: readonly Edge[], card: Size, room: Size): Drawing {
  const parts = partsOf(count, edges).sort((a, b) => b.ranks.length - a.ranks.length);
  const isSideways = parts.some((part) => readsBetterSideways(part, card, room));
  let budget = DAGRE_BUDGET;
  const drawings = parts.map((part) => {
    if (part.edges.length === 0 || part.cost > budget || breadth(part) > WIDEST_RANK) {
      return inRows(part, card, room);
    }
    budget -= part.cost;
    return byDagre(part, card, isSideways);
  });
  return shelve(drawings, room);
}

export function scaleToFit(content: Size, room: Size): number {
  return Math.min(1, room.width / content.width, room.height / content.height);
}

function breadth({ ranks }: Part): number {
  return ranks.reduce((most, rank) => Math.max(most, rank.length), 0);
}

function readsBetterSideways(part: Part, card: Size, room: Size): boolean {
  const [across, along] = [breadth(part), part.ranks.length];
  const downwards = {
    width: across * (card.width + GAP.across),
    height: along * (card.height + GAP.down),
  };
  const sideways = {
    width: along * (card.width + GAP.sideways),
    height: across * (card.height + GAP.across),
  };
  const scale = scaleToFit(downwards, room);
  return scale < READABLE && scaleToFit(sideways, room) > scale;
}

function byDagre({ ranks, edges }: Part, card: Size, isSideways: boolean): Drawing {
  const graph = new graphlib.Graph().setGraph({
    rankdir: isSideways ? "LR" : "TB",
    nodesep: GAP.across,
    edgesep: GAP.across / 2,
    ranksep: isSideways ? GAP.sideways : GAP.down,
  });
  const nodes = ranks.flat();
  for (const node of nodes) graph.setNode(`${node}`, { ...card });
  for (const [waiting, awaited] of edges) graph.setEdge(`${awaited}`, `${waiting}`, {});
  layout(graph);
  const { width = 0, height = 0 } = graph.graph();
  return {
    width,
    height,
    centres: new Map(nodes.map((node) => [node, graph.node(`${node}`)])),
    routes: new Map(edges.map((edge) => [edge, graph.edge(`${edge[1]}`, `${edge[0]}`).points])),
  };
}

/** Rank after rank, each wrapped like a line of text. */
function inRows(part: Part, card: Size, room: Size): Drawing {
  const cell = { width: card.width + GAP.across, height: card.height + GAP.across };
  const widest = breadth(part);
  const most = Math.floor(rowWidth(widest * cell.width * cell.height, room) / cell.width);
  const columns = Math.max(1, Math.min(widest, most));
  const width = columns * cell.width - GAP.across;
  const centres = new Map<number, Point>();
  let top = 0;
  for (const rank of part.ranks) {
    const left = (Math.max(0, columns - rank.length) * cell.width + card.width) / 2;
    rank.forEach((node, at) => {
      const y = top + Math.floor(at / columns) * cell.height + card.height / 2;
      centres.set(node, { x: left + (at % columns) * cell.width, y });
    });
    top += Math.ceil(rank.length / columns) * cell.height - GAP.across + GAP.down;
  }
  const port = (node: number, side: number): Point =>
    shifted(centres.get(node) ?? { x: 0, y: 0 }, { x: 0, y: (side * card.height) / 2 });
  const routes = new Map(part.edges.map((edge) => [edge, [port(edge[1], 1), port(edge[0], -1)]]));
  return { width, height: top - GAP.down, centres, routes };
}

/** As wide as can be read without panning, unless that would make a tower. */
function rowWidth(area: number, room: Size): number {
  const isVast = area > 8 * room.width * room.height;
  return isVast ? Math.sqrt((area * room.width) / room.height) : room.width / READABLE;
}

function shelve(drawings: Drawing[], room: Size): Drawing {
  const area = drawings.reduce(
    (sum, { width, height }) => sum + (width + GAP.across) * (height + GAP.across),
    0,
  );
  const limit = drawings.reduce((most, { width }) => Math.max(most, width), rowWidth(area, room));
  const whole = { width: 0, height: 0, centres: new Map(), routes: new Map() } satisfies Drawing;
  let corner = { x: 0, y: 0 };
  for (const { width, height, centres, routes } of drawings) {
    if (corner.x + width > limit) corner = { x: 0, y: whole.height + GAP.across };
    const move = (point: Point): Point => shifted(point, corner);
    for (const [node, centre] of centres) whole.centres.set(node, move(centre));
    for (const [edge, route] of routes) whole.routes.set(edge, route.map(move));
    whole.width = Math.max(whole.width, corner.x + width);
    whole.height = Math.max(whole.height, corner.y + height);
    corner = shifted(corner, { x: width + GAP.across, y: 0 });
  }
  return whole;
}

function shifted(point: Point, by: Point): Point {
  return { x: point.x + by.x, y: point.y + by.y };
}
