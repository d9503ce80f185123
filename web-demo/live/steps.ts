import { button, html } from "../src/dom.js";
import { figure, wordsOf } from "../src/graph/look.js";
import { faultElement } from "./fault.js";
import type { Step } from "./frames.js";
import type { Run } from "./run.js";

const MOST_ROWS = 200;
/** What needs attention comes first. */
const ORDER = { fail: 0, start: 1, waiting: 2, done: 3 };

interface Row {
  readonly element: HTMLElement;
  readonly update: (step: Step, run: Run) => void;
}

/** The instances, which the graph folds. */
export class StepsView {
  readonly #list = html("ul");
  readonly #rest = html("p", { class: "empty" });
  readonly #onChoose: (node: number) => void;
  #rows = new Map<number, Row>();

  constructor(parent: HTMLElement, onChoose: (node: number) => void) {
    parent.replaceChildren(this.#list, this.#rest);
    this.#onChoose = onChoose;
  }

  /** Rows are kept, so that the focus and selected text outlast a frame. */
  show(run: Run, isWanted: (step: Step) => boolean): void {
    const place = ({ stage }: Step): number => ORDER[stage ?? "waiting"];
    const steps = [...run.steps.values()].filter(isWanted);
    const shown = steps.sort((a, b) => place(a) - place(b) || a.id - b.id).slice(0, MOST_ROWS);
    const rows = new Map<number, Row>();
    for (const step of shown) {
      const row = this.#rows.get(step.id) ?? this.#row(step);
      row.update(step, run);
      rows.set(step.id, row);
    }
    for (const [id, { element }] of this.#rows) if (!rows.has(id)) element.remove();
    this.#rows = rows;
    let next = this.#list.firstElementChild;
    for (const { element } of rows.values()) {
      if (element === next) next = element.nextElementSibling;
      else this.#list.insertBefore(element, next);
    }

    const more = steps.length - shown.length;
    this.#rest.hidden = more === 0 && steps.length > 0;
    this.#rest.textContent = more > 0 ? `${figure(more)} more. Filter to find one.` : "No steps.";
  }

  #row({ node, address }: Step): Row {
    const [word, time] = [html("b"), html("span", { class: "muted" })];
    const pieces = address.split(/(?<=\/)/).flatMap((piece) => [html("wbr"), piece]);
    const name = button({}, () => this.#onChoose(node), ...pieces.slice(1));
    const element = html("li", {}, word, name, time);
    let written = "";
    const update = (step: Step, run: Run): void => {
      const [[text, tone], elapsed] = [describe(step, run.isOver), run.timeOf([step]) ?? ""];
      if (written === text + elapsed) return;
      written = text + elapsed;
      [word.textContent, word.className, time.textContent] = [text, tone, elapsed];
      if (step.fault && !element.querySelector(".fault")) element.append(faultElement(step.fault));
    };
    return { element, update };
  }
}

function describe(step: Step, isOver: boolean): readonly [text: string, tone: string] {
  const [intent, outcome] = wordsOf(step);
  switch (step.stage) {
    case "fail":
      return ["failed", "error"];
    case "done":
      return [outcome, step.decision === "destroy" ? "" : "good"];
    case "start":
      return isOver ? ["cut off", "warning"] : ["running", "running"];
    default:
      return isOver ? ["not started", "warning"] : [`to ${intent}`, ""];
  }
}
