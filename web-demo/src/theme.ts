import { onPress } from "./dom.js";

/** The theme is the system's until the button is pressed. */
export function offerTheme(toggle: HTMLElement): void {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const { dataset } = document.documentElement;
  const isDark = (): boolean => (dataset.theme ? dataset.theme === "dark" : system.matches);
  const reflect = (): void => toggle.setAttribute("aria-pressed", `${isDark()}`);
  onPress(toggle, () => {
    dataset.theme = isDark() ? "light" : "dark";
    reflect();
  });
  system.addEventListener("change", reflect);
  reflect();
}
