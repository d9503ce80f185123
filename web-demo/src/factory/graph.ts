import { graphlib, layout, type Point } from "@dagrejs/dagre";
import type { Graph } from "gabion/engine";
import { html, svg } from "../dom.js";
import type { Progress } from "./progress.js";

const NODE = { width: 148, height: 42 };
const SPACING = { nodesep: 18, ranksep: 24, marginx: 6, marginy: 6 };
const MOST_CHARACTERS = 17;

export class GraphView {
  readonly #parent: HTMLElement;
  #drawn: string | undefined;
  #painters: ((progress: Progress | undefined) => void)[] = [];

  constructor(parent: HTMLElement) {
    this.#parent = parent;
  }

  /** The drawing is kept while the graph stays the same, so that its colours can fade. */
  show(graph: Graph | undefined, progress: Progress | undefined): void {
    const identity = JSON.stringify(graph ?? null);
    if (identity !== this.#drawn) {
      this.#drawn = identity;
      this.#painters = [];
      const empty = html("p", { class: "empty" }, "The graph appears once the factory checks.");
      this.#parent.replaceChildren(graph?.nodes.length ? this.#draw(graph) : empty);
    }
    for (const paint of this.#painters) paint(progress);
  }

  #draw(graph: Graph): SVGElement {
    const placed = new graphlib.Graph().setGraph({ ...SPACING });
    for (const { address } of graph.nodes) placed.setNode(address, { ...NODE });
    for (const { from, to } of graph.edges) placed.setEdge(to, from, {});
    layout(placed);
    const { width, height } = placed.graph();
    const waits = graph.edges.map(({ from, to }) => `${from} waits for ${to}`);
    const drawing = svg("svg", {
      viewBox: `0 0 ${width} ${height}`,
      width,
      height,
      role: "img",
      "aria-label": waits.join("; ") || "No node waits for another",
    });
    for (const { from, to } of graph.edges) {
      const edge = drawing.appendChild(svg("path", { d: curve(placed.edge(to, from).points) }));
      this.#painters.push((progress) =>
        edge.setAttribute("class", `edge ${progress?.look(to).tone ?? "idle"}`),
      );
    }
    for (const node of graph.nodes) drawing.append(this.#drawNode(node, placed.node(node.address)));
    return drawing;
  }

  #drawNode({ address, category, composite }: Graph["nodes"][number], { x, y }: Point): SVGElement {
    const name = address
      .split("/")
      .map((part) => part.slice(part.indexOf(".") + 1))
      .join("/");
    const caption = svg("text", { class: "caption", y: 33 });
    const group = svg(
      "g",
      { transform: `translate(${x} ${y - NODE.height / 2})`, "data-address": address },
      svg("title", {}, address),
      svg("rect", { ...NODE, x: -NODE.width / 2, rx: category === "output" ? NODE.height / 2 : 7 }),
      svg(
        "text",
        { class: "name", y: 18 },
        name.length > MOST_CHARACTERS ? `…${name.slice(1 - MOST_CHARACTERS)}` : name,
      ),
      caption,
    );
    this.#painters.push((progress) => {
      const look = progress?.look(address);
      group.setAttribute("class", `node ${look?.tone ?? "idle"}`);
      caption.textContent = look?.caption ?? (composite ? "composite" : category);
    });
    return group;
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
