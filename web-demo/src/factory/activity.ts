import type { ApplyEvent, Log } from "gabion/engine";
import { html } from "../dom.js";
import { eachFrame } from "../latest.js";

const MARKS = { start: "…", done: "✓", fail: "✗" };

/** What an apply does, as it does it: a line for each step, and then how it ended. */
export class ActivityView {
  readonly #parent: HTMLElement;
  readonly #running = new Map<string, HTMLElement>();

  readonly #scrollToEnd = eachFrame(() => {
    this.#parent.scrollTop = this.#parent.scrollHeight;
  });

  constructor(parent: HTMLElement) {
    this.#parent = parent;
  }

  clear(placeholder?: string): void {
    this.#running.clear();
    this.#parent.replaceChildren(placeholder ? html("p", { class: "empty" }, placeholder) : "");
  }

  event({ stage, address, decision }: ApplyEvent): void {
    const line = html(
      "p",
      { class: `step ${stage}` },
      html("b", {}, `${MARKS[stage]} ${decision}`),
      html("span", {}, address),
    );
    const started = this.#running.get(address);
    if (started) started.replaceWith(line);
    else this.add(line);
    if (stage === "start") this.#running.set(address, line);
    else this.#running.delete(address);
  }

  log({ library, address, text }: Log): void {
    this.add(html("p", { class: "step muted" }, `${address ?? library}: ${text}`));
  }

  outputs(text: string): void {
    if (text) this.add(html("h3", {}, "Outputs"), html("pre", { id: "outputs" }, text));
  }

  add(...elements: HTMLElement[]): void {
    this.#parent.append(...elements);
    this.#scrollToEnd();
  }
}
