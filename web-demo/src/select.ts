import type { Format } from "gabion/select";
import { byId, field, note } from "./dom.js";
import { Editor } from "./editor.js";
import { latest } from "./latest.js";
import { SAMPLES } from "./select-samples.js";
import type { Shareable, Texts } from "./share.js";
import { asFailure, selectWorker } from "./workers/client.js";
import type { Language } from "./workers/select.js";

const FIELDS = ["language", "selectors", "format"];
/** A space inside quotes belongs to its selector. */
const SELECTOR = /(?:"(?:\\.|[^"\\])*"|\S)+/g;

export class SelectTab implements Shareable {
  readonly #form = byId<HTMLFormElement>("select-form");
  readonly #documents = { ...SAMPLES };
  readonly #result = new Editor(byId("select-result"), "Result");
  readonly #source = new Editor(byId("select-source"), "Document", (text) => {
    this.#documents[this.#language] = text;
    this.#evaluate();
  });

  readonly #evaluate = latest(120, async (isStale) => {
    const language = this.#language;
    const format = field(this.#form, "format").value as Format;
    const selectors = [...(field(this.#form, "selectors").value.match(SELECTOR) ?? [])];
    try {
      const request = { language, text: this.#documents[language], selectors, format };
      const { output, printed, warnings } = await selectWorker.run("select", request);
      if (isStale()) return;
      const notes = warnings.map((warning) => note("warning", "Warning", warning));
      if (printed) notes.push(note("good", "Printed", printed));
      this.#show(notes, `result.${format}`, output);
    } catch (thrown) {
      const { name, message } = asFailure(thrown);
      const title = name === "NoSuchFieldError" ? "No such field" : "No result";
      if (!isStale()) this.#show([note("error", title, message)], "result", undefined);
    }
  });

  constructor() {
    this.#form.addEventListener("input", () => this.refresh());
    this.#show([], "result", undefined);
  }

  get #language(): Language {
    return field(this.#form, "language").value as Language;
  }

  refresh(): void {
    this.#source.show(`document.${this.#language}`, this.#documents[this.#language]);
    this.#evaluate();
  }

  save(): Texts {
    const fields = FIELDS.map((name) => [name, field(this.#form, name).value]);
    return { ...Object.fromEntries(fields), text: this.#documents[this.#language] };
  }

  restore(texts: Texts): void {
    for (const name of FIELDS) field(this.#form, name).value = texts[name] ?? "";
    this.#documents[this.#language] = texts.text ?? "";
  }

  #show(notes: HTMLElement[], path: string, output: string | undefined): void {
    byId("select-notes").replaceChildren(...notes);
    byId("select-result").hidden = output === undefined;
    this.#result.show(path, output ?? "");
  }
}
