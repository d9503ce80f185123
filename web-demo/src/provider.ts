import { button, byId, html, note } from "./dom.js";
import { asFailure, engineWorker } from "./workers/client.js";

type OnImport = (name: string, component: Uint8Array) => void;

let newest: File | undefined;

export function offerProviders(onImport: OnImport): void {
  const input = byId<HTMLInputElement>("component");
  const zone = byId("drop");
  input.addEventListener("change", () => {
    inspect(input.files?.[0], onImport);
    // Choosing the same file again, after a rebuild, is then a change too.
    input.value = "";
  });
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  // A near miss must not make the browser leave the page for the file.
  byId("provider").addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  byId("provider").addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    inspect(event.dataTransfer?.files[0], onImport);
  });
}

async function inspect(file: File | undefined, onImport: OnImport): Promise<void> {
  if (!file) return;
  newest = file;
  const status = byId("provider-status");
  status.replaceChildren(note("good", "Reading", file.name));
  byId("schema").replaceChildren();
  try {
    const component = new Uint8Array(await file.arrayBuffer());
    const { name, text } = await engineWorker.run("inspect", component);
    if (file !== newest) return;
    const [about, ...kinds] = text.trim().split("\n\n").map(section);
    about?.append(
      button({ class: "button primary" }, () => onImport(name, component), "Import in the factory"),
    );
    status.replaceChildren(note("good", "Loaded", file.name));
    byId("schema").replaceChildren(about ?? "", ...kinds);
  } catch (thrown) {
    // A dropped directory cannot be read.
    const { message } = thrown instanceof DOMException ? thrown : asFailure(thrown);
    if (file === newest) status.replaceChildren(note("error", `Cannot load ${file.name}`, message));
  }
}

/** One paragraph of what `gabion provider inspect` prints. */
function section(paragraph: string): HTMLElement {
  const [title, ...lines] = paragraph.split("\n");
  return html(
    "div",
    { class: "card padded schema" },
    html("h3", {}, title),
    ...lines.map(schemaLine),
  );
}

function schemaLine(line: string): HTMLElement {
  const text = line.trimStart();
  const style = `margin-left: ${Math.max(0, line.length - text.length - 2) / 2}rem`;
  const [, name, rest] = text.match(/^([\w.[\]-]+:)(.*)$/) ?? [];
  if (!name) return html("p", { class: "muted", style }, text);
  return html(
    "p",
    { class: "code", style },
    html("span", { class: rest ? "token-propertyName" : "token-keyword" }, name),
    rest,
  );
}
