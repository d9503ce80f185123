import type { ApplyEvent, Log, Value, Values } from "gabion/engine";
import { html, pairs } from "../dom.js";

const MARKS = { start: "…", done: "✓", fail: "✗" };

/** What an apply does, as it does it: a line for each step, and then how it ended. */
export class ActivityView {
  readonly #parent: HTMLElement;
  readonly #running = new Map<string, HTMLElement>();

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

  outputs(values: Values): void {
    if (Object.keys(values).length > 0) this.add(html("h3", {}, "Outputs"), valuePairs(values));
  }

  add(...elements: HTMLElement[]): void {
    this.#parent.append(...elements);
    this.#parent.scrollTop = this.#parent.scrollHeight;
  }
}

export function valuePairs(values: Values): HTMLElement {
  return pairs(Object.entries(values).map(([name, value]) => [name, jsonText(value)]));
}

/** `JSON.stringify` refuses a `bigint`. */
function jsonText(value: Value): string {
  if (typeof value === "bigint") return String(value);
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(jsonText)}]`;
  const member = ([key, part]: [string, Value]) => `${JSON.stringify(key)}:${jsonText(part)}`;
  return `{${Object.entries(value).map(member)}}`;
}
