import { byId } from "./dom.js";

/** A `tablist`, whose tabs name their panels in `aria-controls`. */
export class Tabs {
  current = "";
  readonly #tabs: Map<string, HTMLElement>;
  readonly #onShow: ((panel: string) => void) | undefined;

  constructor(list: HTMLElement, onShow?: (panel: string) => void) {
    const tabs = [...list.querySelectorAll("button")];
    const panels = tabs.map((tab) => tab.getAttribute("aria-controls") ?? "");
    this.#tabs = new Map(tabs.map((tab, at) => [panels[at] ?? "", tab]));
    this.#onShow = onShow;
    for (const [panel, tab] of this.#tabs) tab.addEventListener("click", () => this.show(panel));
    list.addEventListener("keydown", (event) => {
      const at = panels.indexOf(this.current);
      const next = { ArrowLeft: at - 1, ArrowRight: (at + 1) % tabs.length, Home: 0, End: -1 }[
        event.key
      ];
      if (next === undefined) return;
      event.preventDefault();
      tabs.at(next)?.focus();
      tabs.at(next)?.click();
    });
    tabs[0]?.click();
  }

  show(shown: string): void {
    this.current = shown;
    for (const [panel, tab] of this.#tabs) {
      tab.setAttribute("aria-selected", `${panel === shown}`);
      tab.tabIndex = panel === shown ? 0 : -1;
      byId(panel).hidden = panel !== shown;
    }
    this.#onShow?.(shown);
  }
}
