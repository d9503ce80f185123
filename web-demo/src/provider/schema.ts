// What `gabion provider inspect` prints, with an index that shows one part at a time.

import { button, html, withCode } from "../dom.js";

/** Gives the card about the provider, and then the rest. */
export function schemaElements(text: string): [about: HTMLElement, ...rest: HTMLElement[]] {
  const [about = "", ...parts] = text.trim().split("\n\n");
  if (parts.length === 0) return [card(about)];
  const shown = html("div");
  const index = html("nav", { class: "card padded index", "aria-label": "Schema" });
  let lastCategory = "";
  const buttons = parts.map((part) => {
    const title = part.split("\n", 1)[0] ?? "";
    const [, category = "", name = title] = title.match(/^(.+) (\S+)$/) ?? [];
    if (category !== lastCategory) index.append(html("h3", {}, `${category}s`));
    lastCategory = category;
    const chosen = button({ class: "code" }, () => choose(chosen, part, true), name);
    return index.appendChild(chosen);
  });
  const choose = (chosen: HTMLElement | undefined, part: string, isAsked: boolean): void => {
    for (const each of buttons) each.setAttribute("aria-current", `${each === chosen}`);
    shown.replaceChildren(card(part));
    if (isAsked) shown.querySelector("h3")?.scrollIntoView({ block: "nearest" });
  };
  choose(buttons[0], parts[0] ?? "", false);
  return [card(about), html("div", { class: "reference" }, index, shown)];
}

function card(paragraph: string): HTMLElement {
  const [title, ...lines] = paragraph.split("\n");
  return html("div", { class: "card padded schema" }, html("h3", {}, title), ...lines.map(line));
}

function line(indented: string): HTMLElement {
  const text = indented.trimStart();
  const style = `margin-left: ${Math.max(0, indented.length - text.length - 2) / 2}rem`;
  const [, name, rest = ""] = text.match(/^([\w.[\]-]+:)(.*)$/) ?? [];
  if (!name) return html("p", { class: "muted", style }, ...withCode(text));
  const label = html("span", { class: rest ? "token-propertyName" : "token-keyword" }, name);
  return html("p", { class: "code", style }, label, ...withCode(rest));
}
