import { type Selection, select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity, zoomTransform } from "d3-zoom";
import { button, html, svg } from "../dom.js";
import { type Point, READABLE, type Size, scaleToFit } from "./layout.js";

const MARGIN = 12;
/** The buttons stand in a column at the right. */
const BUTTONS_WIDTH = 36;
const CLOSEST = 2.5;
const ZOOM_STEP = 1.3;
const PAN_STEP = 60;
const ICONS = {
  "Zoom in": "M3 8h10M8 3v10",
  "Zoom out": "M3 8h10",
  Fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
};

/** Pans and zooms a scene by mouse, touch, keys and buttons. */
export class Camera {
  readonly buttons: HTMLElement;
  /** Whether the visitor has chosen what to look at. */
  isSteered = false;
  readonly #frame: Selection<SVGElement, unknown, null, undefined>;
  readonly #zoom = zoom<SVGElement, unknown>();
  #content: Size = { width: 1, height: 1 };

  constructor(
    readonly frame: SVGElement,
    scene: SVGElement,
  ) {
    this.#frame = select(frame).call(this.#zoom);
    this.#zoom.on("zoom", ({ transform, sourceEvent }: D3ZoomEvent<SVGElement, unknown>) => {
      scene.setAttribute("transform", `${transform}`);
      if (sourceEvent) this.isSteered = true;
    });
    frame.addEventListener("keydown", (event) => this.#press(event));
    const tool = (name: keyof typeof ICONS, key: string): HTMLElement =>
      button(
        { "aria-label": name, title: `${name} (${key})` },
        () => this.#steer(key),
        svg(
          "svg",
          { viewBox: "0 0 16 16", "aria-hidden": "true" },
          svg("path", { d: ICONS[name] }),
        ),
      );
    const tools = [tool("Zoom in", "+"), tool("Zoom out", "-"), tool("Fit", "0")];
    this.buttons = html("div", { class: "graph-buttons" }, ...tools);
  }

  /** What the scene may fill. It is not positive while the frame is hidden. */
  get room(): Size {
    const { clientWidth, clientHeight } = this.frame;
    return { width: clientWidth - 2 * MARGIN - BUTTONS_WIDTH, height: clientHeight - 2 * MARGIN };
  }

  hold(content: Size): void {
    this.#content = content;
    this.#zoom.scaleExtent([Math.min(0.25, scaleToFit(content, this.room)), CLOSEST]);
  }

  /** Shows as much as can be read around a point, and no empty space for the sake of centring it. */
  lookAt(point: Point): void {
    this.#place(point, Math.max(READABLE, scaleToFit(this.#content, this.room)));
  }

  /** Gives a test of whether a card with that centre is wholly in sight, and readable. */
  sight(card: Size): (centre: Point) => boolean {
    const [transform, { clientWidth, clientHeight }] = [zoomTransform(this.frame), this.frame];
    const isWithin = (at: number, length: number, room: number): boolean =>
      Math.abs(at - room / 2) <= (room - length * transform.k) / 2;
    return ({ x, y }) =>
      transform.k >= READABLE &&
      isWithin(transform.applyX(x), card.width, clientWidth) &&
      isWithin(transform.applyY(y), card.height, clientHeight);
  }

  #place({ x, y }: Point, scale: number): void {
    const offset = (at: number, length: number, room: number): number => {
      const spare = room - length * scale;
      return (
        MARGIN + (spare >= 0 ? spare / 2 : Math.min(0, Math.max(spare, room / 2 - at * scale)))
      );
    };
    const [content, room] = [this.#content, this.room];
    const corner = [
      offset(x, content.width, room.width),
      offset(y, content.height, room.height),
    ] as const;
    this.#zoom.transform(this.#frame, zoomIdentity.translate(...corner).scale(scale));
  }

  #press(event: KeyboardEvent): void {
    // With these, the keys are the browser's own.
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (this.#steer(event.key)) event.preventDefault();
  }

  /** Gives whether the key means something. */
  #steer(key: string): boolean {
    const step = PAN_STEP / zoomTransform(this.frame).k;
    const pan = (x: number, y: number) => () => this.#zoom.translateBy(this.#frame, x, y);
    const scale = (factor: number) => () => this.#zoom.scaleBy(this.#frame, factor);
    const moves: Record<string, () => void> = {
      ArrowLeft: pan(step, 0),
      ArrowRight: pan(-step, 0),
      ArrowUp: pan(0, step),
      ArrowDown: pan(0, -step),
      "+": scale(ZOOM_STEP),
      "=": scale(ZOOM_STEP),
      "-": scale(1 / ZOOM_STEP),
      0: () => this.#place({ x: 0, y: 0 }, scaleToFit(this.#content, this.room)),
    };
    moves[key]?.();
    this.isSteered ||= key in moves;
    return key in moves;
  }
}
