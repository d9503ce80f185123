import type { Plan } from "gabion/engine";
import { html } from "../dom.js";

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
  for (const line of plan.text.trimEnd().split("\n")) {
    const tone = TONES.find(([pattern]) => pattern.test(line))?.[1] ?? "";
    text.append(html("span", { class: tone }, `${line}\n`));
  }
  const json = html("pre", { id: "plan-json" }, JSON.stringify(JSON.parse(plan.json), null, 2));
  return [text, html("details", {}, html("summary", {}, "As JSON"), json)];
}

export function planSummary({ hasChanges, summary }: Plan): string {
  const decisions = ["create", "update", "replace", "destroy", "rerun"] as const;
  const counts = decisions
    .filter((each) => summary[each] > 0)
    .map((each) => `${summary[each]} to ${each}`);
  return hasChanges ? `Planned: ${counts.join(", ") || "only state changes"}` : "No changes";
}
