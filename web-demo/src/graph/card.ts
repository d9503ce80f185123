import { svg } from "../dom.js";
import type { Point, Size } from "./layout.js";
import type { Look } from "./look.js";

const HEIGHT = 44;
/** Of the fonts in `graph.css`. A caption that is too long is squeezed. */
const CHARACTER_WIDTH = 7.9;
const CAPTION_CHARACTER_WIDTH = 6.2;
const FEWEST_CHARACTERS = 17;
const MOST_CHARACTERS = 30;
const PADDING = 10;

export interface GraphNode {
  readonly address: string;
  readonly category: string;
  readonly composite: boolean;
}

/** All cards of a graph are as wide as its longest name needs. */
export function cardSize(nodes: readonly GraphNode[]): Size {
  const longest = nodes.reduce((most, it) => Math.max(most, nameOf(it).length), FEWEST_CHARACTERS);
  return { width: Math.ceil(longest * CHARACTER_WIDTH) + 2 * PADDING, height: HEIGHT };
}

function nameOf({ address }: GraphNode): string {
  const name = address.replace(/(^|\/)[^./]*\./g, "$1");
  return name.length > MOST_CHARACTERS ? `…${name.slice(1 - MOST_CHARACTERS)}` : name;
}

/** One node, however many instances it has. */
export class Card {
  readonly element: SVGElement;
  centre: Point = { x: 0, y: 0 };
  look: Look | undefined;
  readonly #caption = svg("text", { class: "caption", y: 13, lengthAdjust: "spacingAndGlyphs" });
  readonly #meter: SVGElement;
  #painted = "";

  constructor(
    readonly node: GraphNode,
    readonly size: Size,
  ) {
    const { width, height } = size;
    const rx = node.category === "output" ? height / 2 : 7;
    this.#meter = svg("path", { class: "meter" });
    this.element = svg(
      "g",
      { "data-address": node.address },
      svg("title", {}, node.address),
      svg("rect", { width, height, x: -width / 2, y: -height / 2, rx }),
      this.#meter,
      svg("text", { class: "name", y: -3 }, nameOf(node)),
      this.#caption,
    );
  }

  moveTo(centre: Point): void {
    this.centre = centre;
    this.element.setAttribute("transform", `translate(${centre.x} ${centre.y})`);
  }

  /** Touches the document only if something has changed, since thousands may be painted at each event. */
  paint(look: Look | undefined, isChosen: boolean): void {
    this.look = look;
    const classes = `node ${look?.tone ?? "idle"}${isChosen ? " chosen" : ""}`;
    const caption = look?.caption ?? (this.node.composite ? "composite" : this.node.category);
    if (this.#painted === classes + caption) return;
    this.#painted = classes + caption;
    this.element.setAttribute("class", classes);
    this.#caption.textContent = caption;
    const { width, height } = this.size;
    if (caption.length * CAPTION_CHARACTER_WIDTH <= width - PADDING) {
      this.#caption.removeAttribute("textLength");
    } else {
      this.#caption.setAttribute("textLength", `${width - PADDING}`);
    }
    const [length, depth] = [(look?.share ?? 0) * (width - 6), height - 6];
    this.#meter.setAttribute("d", `M${3 - width / 2} ${-depth / 2}h${length}v${depth}h${-length}z`);
  }
}
