import { byId, html, note } from "../src/dom.js";
import { figure } from "../src/graph/look.js";
import { faultElement } from "./fault.js";
import type { Phase, Status } from "./frames.js";
import type { Run } from "./run.js";
import { duration } from "./time.js";

const PHASES: Record<Phase, readonly [headline: string, tone: string]> = {
  planning: ["Planning…", "running"],
  planned: ["Waiting for approval in the terminal", "warning"],
  applying: ["Applying…", "running"],
  stopping: ["Stopping…", "warning"],
  succeeded: ["Applied", "good"],
  failed: ["The apply failed", "error"],
  interrupted: ["Interrupted", "warning"],
  refused: ["Not applied", "error"],
};
const CUT_OFF = ["The connection to Gabion is lost", "warning"] as const;

/** Where the run stands as a whole. */
export class SummaryView {
  #remarked: readonly [Status, boolean] | undefined;

  show(run: Run): void {
    const { status, folded } = run;
    const isLost = run.lostAt !== undefined;
    const [words, tone] = isLost ? CUT_OFF : PHASES[status?.phase ?? "planning"];
    if (!status && !isLost) return;
    const isLater =
      status && status.round > 1 && !isLost && !["succeeded", "planning"].includes(status.phase);
    const headline = isLater ? `Round ${status.round}: ${words}` : words;
    const stack = folded ? `${folded.factory} / ${folded.stack}` : "";
    write("phase", headline);
    write("stack", stack);
    byId("phase").className = tone;
    document.title = [headline, stack, "Gabion"].filter(Boolean).join(" · ");
    if (!status) return;

    const isRunning = status.phase === "applying" || status.phase === "stopping";
    write("clock", isRunning && status.startedAt ? duration(run.now - status.startedAt) : "");
    this.#count(run);
    byId("while-running").hidden = run.isOver || isLost;
    byId("when-over").hidden = !run.isOver;
    if (this.#remarked?.[0] === status && this.#remarked[1] === isLost) return;
    this.#remarked = [status, isLost];
    byId("remarks").replaceChildren(...remarks(status, isLost));
  }

  #count({ steps, isOver }: Run): void {
    const counts = { done: 0, fail: 0, start: 0, waiting: 0 };
    for (const { stage } of steps.values()) counts[stage ?? "waiting"] += 1;
    const others = [
      [counts.fail, "failed"],
      [counts.start, isOver ? "cut off" : "running"],
      [counts.waiting, isOver ? "not started" : "waiting"],
    ] as const;
    const parts = others
      .filter(([count]) => count > 0)
      .map(([count, it]) => `${figure(count)} ${it}`);
    const done = `${figure(counts.done)} of ${figure(steps.size)} done`;
    write("counts", steps.size === 0 ? "No changes" : [done, ...parts].join(" · "));

    const bar = byId("progress");
    bar.hidden = steps.size === 0;
    bar.setAttribute("aria-valuemax", `${steps.size}`);
    bar.setAttribute("aria-valuenow", `${counts.done + counts.fail}`);
    for (const stage of ["done", "fail", "start"] as const) {
      const share = stage === "start" && isOver ? 0 : counts[stage] / Math.max(1, steps.size);
      bar.style.setProperty(`--${stage}`, `${100 * share}%`);
    }
  }
}

function remarks({ round, conclusions, faults, lost }: Status, isLost: boolean): HTMLElement[] {
  const numbered = (text: string, at: number): string =>
    round > 1 ? `Round ${at + 1}: ${text}` : text;
  return [
    ...conclusions.map((text, at) => html("p", {}, numbered(text, at))),
    ...faults.map(faultElement),
    ...(lost.length > 0 ? [note("error", "Deleted, and not made again yet", lost.join("\n"))] : []),
    ...(isLost
      ? [html("p", {}, "This is the last that was heard. The terminal has the outcome.")]
      : []),
  ];
}

/** A screen reader would repeat a text that is written again. */
function write(id: string, text: string): void {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}
