import { html } from "../src/dom.js";
import type { Line } from "./frames.js";

const MOST_LINES = 500;
/** A reader who is this near to the end, in pixels, is kept there. */
const NEAR_THE_END = 24;

/** What providers have printed. */
export class LogView {
  readonly #parent: HTMLElement;
  readonly #note = html("p", { class: "empty" });
  #elements = new Map<number, HTMLElement>();

  constructor(parent: HTMLElement) {
    this.#parent = parent;
    parent.replaceChildren(this.#note);
  }

  show(all: readonly Line[], isWanted: (line: Line) => boolean): void {
    const parent = this.#parent;
    const wanted = all.filter(isWanted);
    const lines = wanted.slice(-MOST_LINES);
    const isCut = lines.length < wanted.length || (all[0]?.number ?? 0) > 0;
    this.#note.hidden = lines.length > 0 && !isCut;
    this.#note.textContent = isCut ? "The terminal has the earlier lines." : "Nothing is logged.";
    const isSame =
      lines.length === this.#elements.size && lines.every((it) => this.#elements.has(it.number));
    if (isSame) return;

    const isAtEnd = parent.scrollHeight - parent.scrollTop - parent.clientHeight < NEAR_THE_END;
    const elements = new Map<number, HTMLElement>();
    let before: HTMLElement = this.#note;
    for (const { number, address, text } of lines) {
      const element =
        this.#elements.get(number) ??
        html("pre", {}, html("span", { class: "muted" }, address ? `${address}| ` : ""), text);
      if (!element.isConnected) before.after(element);
      elements.set(number, element);
      before = element;
    }
    for (const [number, element] of this.#elements) if (!elements.has(number)) element.remove();
    this.#elements = elements;
    if (isAtEnd) parent.scrollTop = parent.scrollHeight;
  }
}
