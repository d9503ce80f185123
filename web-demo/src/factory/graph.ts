import type { Graph } from "gabion/engine";
import { html, svg } from "../dom.js";
import { layOut, NODE, type Slot } from "./layout.js";
import type { Progress } from "./progress.js";

const MARGIN = 6;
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
    const layout = layOut(graph);
    const [width, height] = [layout.width + 2 * MARGIN, layout.height + 2 * MARGIN];
    const waits = graph.edges.map(({ from, to }) => `${from} waits for ${to}`);
    const drawing = svg("svg", {
      viewBox: `${-width / 2} ${-MARGIN} ${width} ${height}`,
      width,
      height,
      role: "img",
      "aria-label": waits.join("; ") || "No node waits for another",
    });
    for (const { to, slots } of layout.routes) {
      const edge = drawing.appendChild(svg("path", { d: curve(slots) }));
      this.#painters.push((progress) =>
        edge.setAttribute("class", `edge ${progress?.look(to).tone ?? "idle"}`),
      );
    }
    for (const node of graph.nodes) {
      const slot = layout.slots.get(node.address);
      if (slot) drawing.append(this.#drawNode(node, slot));
    }
    return drawing;
  }

  #drawNode({ address, category, composite }: Graph["nodes"][number], { x, y }: Slot): SVGElement {
    const name = address
      .split("/")
      .map((part) => part.slice(part.indexOf(".") + 1))
      .join("/");
    const caption = svg("text", { class: "caption", y: 33 });
    const group = svg(
      "g",
      { transform: `translate(${x} ${y})`, "data-address": address },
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

function curve(slots: Slot[]): string {
  const parts = slots.map(({ x, y, width }, at) => {
    const previous = slots[at - 1];
    if (!previous) return `M${x} ${y + NODE.height}`;
    const middle = (previous.y + NODE.height + y) / 2;
    const through = width === 0 ? `v${NODE.height}` : "";
    return `C${previous.x} ${middle} ${x} ${middle} ${x} ${y}${through}`;
  });
  return parts.join("");
}
