import { onPress } from "./dom.js";
import { prefer, preference } from "./storage/preferences.js";

/** The theme is the system's until the button is pressed. */
export function offerTheme(toggle: HTMLElement): void {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const { dataset } = document.documentElement;
  const chosen = preference("theme");
  if (chosen) dataset.theme = chosen;
  const isDark = (): boolean => (dataset.theme ? dataset.theme === "dark" : system.matches);
  const reflect = (): void => toggle.setAttribute("aria-pressed", `${isDark()}`);
  onPress(toggle, () => {
    dataset.theme = isDark() ? "light" : "dark";
    prefer("theme", dataset.theme);
    reflect();
  });
  system.addEventListener("change", reflect);
  reflect();
}
