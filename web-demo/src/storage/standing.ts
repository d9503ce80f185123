import { byId, note } from "../dom.js";
import type { Standing } from "./keeper.js";

const FAULTS: Partial<Record<Standing, string>> = {
  full: "The browser's storage is full. Remove a project or a large file, or download your work before you leave.",
  refused: "The browser refuses to store anything. Download or share your work before you leave.",
};

export function showStanding(standing: Standing): void {
  const element = byId("storage");
  if (element.dataset.standing === standing) return;
  element.dataset.standing = standing;
  const fault = FAULTS[standing];
  element.replaceChildren(...(fault ? [note("error", "Not saved", fault)] : []));
}
