// Every helper here takes strings as text, so nothing that a user wrote can become markup.

type Attributes = Record<string, string | number>;
type Child = Node | string | false | undefined;

export function html<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag: string, attributes: Attributes = {}, ...children: Child[]): SVGElement {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function fill<T extends Element>(element: T, attributes: Attributes, children: Child[]): T {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  for (const child of children) if (child) element.append(child);
  return element;
}

export function byId<T extends HTMLElement = HTMLElement>(id: string): T {
  const element = document.getElementById(id);
  if (!element) throw new Error(`index.html has no #${id}`);
  return element as T;
}

export function button(
  attributes: Attributes,
  action: () => void,
  ...children: Child[]
): HTMLElement {
  const element = html("button", { type: "button", ...attributes }, ...children);
  onPress(element, action);
  return element;
}

export function onPress(element: HTMLElement, action: () => void): void {
  element.addEventListener("click", () => {
    if (element.getAttribute("aria-disabled") !== "true") action();
  });
}

/** Unlike `disabled`, this leaves the keyboard's focus where it is. */
export function setEnabled(element: HTMLElement, isEnabled: boolean): void {
  element.setAttribute("aria-disabled", `${!isEnabled}`);
}

export function field(form: HTMLFormElement, name: string): { value: string } {
  return form.elements.namedItem(name) as HTMLInputElement | RadioNodeList;
}

export function note(
  tone: "plain" | "good" | "warning" | "error",
  title: string,
  text?: string,
): HTMLElement {
  return html("p", { class: `note ${tone}` }, html("b", {}, title), text && html("span", {}, text));
}

/** Its style keeps it unseen for a moment, so quick work does not flash it. */
export function working(title: string): HTMLElement {
  const element = note("plain", title, "If it takes too long, press Stop.");
  element.classList.add("working");
  return element;
}

export function pairs(entries: [string, string][]): HTMLElement {
  const list = html("dl", { class: "pairs" });
  for (const [name, value] of entries) list.append(html("dt", {}, name), html("dd", {}, value));
  return list;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

let toastTimer: number | undefined;

export function toast(text: string): void {
  byId("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byId("toast").replaceChildren(), 6000);
}

export function withCode(text: string): (HTMLElement | string)[] {
  return text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? html("code", {}, part) : part));
}
