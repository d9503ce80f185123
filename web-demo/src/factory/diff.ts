import type { Applied, Plan } from "gabion/engine";
import { counted, html } from "../dom.js";
import { planTextHere } from "../wording.js";

const TONES: [RegExp, string][] = [
  [/^\s*↻ /, "replace"],
  [/^\s*\+ /, "create"],
  [/^\s*- /, "destroy"],
  [/^\s*[~↺] |^Drift/, "update"],
  [/^\S/, "title"],
];

/** What `gabion plan` prints, in colour, and the same plan as JSON. */
export function planElements(plan: Plan): HTMLElement[] {
  const text = html("pre", { id: "plan-text" });
  for (const line of planTextHere(plan.text).trimEnd().split("\n")) {
    const tone = TONES.find(([pattern]) => pattern.test(line))?.[1] ?? "";
    text.append(html("span", { class: tone }, `${line}\n`));
  }
  const json = html("pre", { id: "plan-json" }, plan.json);
  return [text, html("details", {}, html("summary", {}, "As JSON"), json)];
}

/** The counts are the engine's own, less those that are zero. */
export function planSummary({ hasChanges, tally, moves }: Plan): string {
  if (!hasChanges) return "No changes";
  const parts = tally
    .filter(({ count }) => count > 0)
    .map(({ count, label }) => `${count} ${label}`);
  if (moves.length > 0) parts.push(counted(moves.length, "state move"));
  return `Planned: ${parts.join(", ") || "only state changes"}`;
}

export function applySummary({ moves, deferred }: Plan, { steps }: Applied): string {
  const parts = steps > 0 ? [counted(steps, "step")] : [];
  if (moves.length > 0) parts.push(counted(moves.length, "state move"));
  const rest = deferred.length > 0 ? "; plan the next round" : "";
  return `Applied ${parts.join(" and ") || "the changes to state"}${rest}`;
}
