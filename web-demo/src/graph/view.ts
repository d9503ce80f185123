// The graph of the playground, and of the page that `gabion apply --ui` serves.

import { html, svg } from "../dom.js";
import { Camera } from "./camera.js";
import { Card, cardSize, type GraphNode } from "./card.js";
import { arrange, type Point } from "./layout.js";
import type { Look } from "./look.js";
import type { Edge } from "./parts.js";

const KEYS = "Arrow keys pan, plus and minus zoom, and 0 fits.";
const EDGES_SPOKEN = 30;
/** More lines than this are drawn faintly, so that the cards stand out. */
const MANY_EDGES = 200;
/** The camera follows the work no faster than the eye can. */
const FOLLOW_MS = 1500;

export interface Graph {
  readonly nodes: readonly GraphNode[];
  /** `from` waits for `to`. */
  readonly edges: readonly { readonly from: string; readonly to: string }[];
}

export interface Looks {
  look(address: string): Look;
}

interface Options {
  /** Stands in for a graph with no nodes. */
  readonly emptyText?: string;
  /** Is given the address of a card that was clicked, or nothing for the background. */
  readonly onChoose?: (address: string | undefined) => void;
}

export class GraphView {
  readonly #root: HTMLElement;
  readonly #empty: HTMLElement;
  readonly #scene = svg("g");
  readonly #camera: Camera;
  #graph: Graph | undefined;
  #cards: Card[] = [];
  #lines = new Map<Edge, SVGElement>();
  #chosen: string | undefined;
  #followedAt = -FOLLOW_MS;

  constructor(parent: HTMLElement, { emptyText, onChoose }: Options = {}) {
    const arrow = svg(
      "marker",
      { id: "graph-arrow", viewBox: "0 0 6 6", refX: 6, refY: 3, orient: "auto" },
      svg("path", { d: "M0 0L6 3L0 6z" }),
    );
    for (const side of ["markerWidth", "markerHeight"]) arrow.setAttribute(side, "4.5");
    const frame = svg("svg", { role: "img", tabindex: 0 }, arrow, this.#scene);
    this.#camera = new Camera(frame, this.#scene);
    this.#empty = html(
      "p",
      { class: "empty" },
      emptyText ?? "The graph appears once the factory checks.",
    );
    this.#root = html("div", { class: "graph blank" }, frame, this.#camera.buttons, this.#empty);
    this.#root.classList.toggle("choosable", onChoose !== undefined);
    parent.replaceChildren(this.#root);
    frame.addEventListener("click", ({ target }) =>
      onChoose?.((target as Element).closest<SVGElement>(".node")?.dataset.address),
    );
    new ResizeObserver(() => {
      if (!this.#camera.isSteered) this.#arrange();
    }).observe(this.#root);
  }

  /** The drawing and the camera are kept while the graph stays the same. */
  show(graph: Graph | undefined, looks: Looks | undefined): void {
    const isSame = graph === this.#graph || JSON.stringify(graph) === JSON.stringify(this.#graph);
    this.#graph = graph;
    if (!isSame) this.#draw(graph ?? { nodes: [], edges: [] });
    for (const card of this.#cards) {
      card.paint(looks?.look(card.node.address), card.node.address === this.#chosen);
    }
    const chosen = this.#cards.findIndex(({ node }) => node.address === this.#chosen);
    for (const [edge, line] of this.#lines) {
      const isDone = this.#cards[edge[1]]?.look?.tone === "done";
      const classes = edge.includes(chosen) ? "edge chosen" : isDone ? "edge done" : "edge";
      if (line.getAttribute("class") !== classes) line.setAttribute("class", classes);
    }
    this.#follow();
  }

  /** Marks a card at the next `show`, and brings it into sight. */
  choose(address: string | undefined): void {
    this.#chosen = address;
    this.#camera.isSteered ||= address !== undefined;
    this.#reveal(this.#cards.filter(({ node }) => node.address === address));
  }

  #draw({ nodes, edges }: Graph): void {
    const size = cardSize(nodes);
    const positions = new Map(nodes.map(({ address }, at) => [address, at]));
    this.#cards = nodes.map((node) => new Card(node, size));
    this.#lines = new Map();
    for (const { from, to } of edges) {
      const [waiting, awaited] = [positions.get(from), positions.get(to)];
      if (waiting === undefined || awaited === undefined) continue;
      this.#lines.set([waiting, awaited], svg("path"));
    }
    this.#scene.replaceChildren();
    for (const line of this.#lines.values()) this.#scene.append(line);
    for (const { element } of this.#cards) this.#scene.append(element);

    const waits = edges.slice(0, EDGES_SPOKEN).map(({ from, to }) => `${from} waits for ${to}`);
    if (edges.length > EDGES_SPOKEN) waits.push(`and ${edges.length - EDGES_SPOKEN} more`);
    const label = `${waits.join("; ") || "No node waits for another"}. ${KEYS}`;
    this.#camera.frame.setAttribute("aria-label", label);
    this.#root.classList.toggle("blank", nodes.length === 0);
    this.#root.classList.toggle("dense", edges.length > MANY_EDGES);
    this.#camera.isSteered = false;
    this.#arrange();
  }

  #arrange(): void {
    const [{ room }, [first]] = [this.#camera, this.#cards];
    if (!first || room.width <= 0 || room.height <= 0) return;
    const drawing = arrange(this.#cards.length, [...this.#lines.keys()], first.size, room);
    for (const [node, centre] of drawing.centres) this.#cards[node]?.moveTo(centre);
    for (const [edge, route] of drawing.routes) {
      this.#lines.get(edge)?.setAttribute("d", curve(route));
    }
    this.#camera.hold(drawing);
    const [start = first.centre] = drawing.centres.values();
    this.#camera.lookAt(start);
    this.#follow();
  }

  /** Until the visitor steers, a failure stays in sight, or else some of what is running. */
  #follow(): void {
    if (this.#camera.isSteered) return;
    const having = (tone: Look["tone"]): Card[] =>
      this.#cards.filter(({ look, node }) => look?.tone === tone && !node.composite);
    const failed = having("failed");
    const isDue = performance.now() - this.#followedAt >= FOLLOW_MS;
    this.#reveal(failed.length > 0 || !isDue ? failed : having("running"));
  }

  /** Moves only if none of them is in sight. */
  #reveal(cards: Card[]): void {
    const [first] = cards;
    if (!first || this.#camera.room.width <= 0) return;
    const isInSight = this.#camera.sight(first.size);
    if (cards.some(({ centre }) => isInSight(centre))) return;
    this.#camera.lookAt(first.centre);
    this.#followedAt = performance.now();
  }
}

/** Each point between the ends pulls the line, which rounds its corners. */
function curve(points: Point[]): string {
  const parts = points.map(({ x, y }, at) => {
    const next = points[at + 1];
    if (at === 0 || !next) return `${at === 0 ? "M" : "L"}${x} ${y}`;
    return `Q${x} ${y} ${(x + next.x) / 2} ${(y + next.y) / 2}`;
  });
  return parts.join("");
}
