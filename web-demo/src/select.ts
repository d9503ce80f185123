import type { Format } from "gabion/select";
import { ask, replaceWithUndo } from "./discard.js";
import { byId, field, note, onPress, working } from "./dom.js";
import { Editor } from "./editor.js";
import { latest } from "./latest.js";
import { SAMPLES } from "./select-samples.js";
import type { Shareable, Texts } from "./share.js";
import type { Keeper } from "./storage/keeper.js";
import { keepTexts } from "./storage/texts.js";
import { kclMessageHere } from "./wording.js";
import { asFailure, selectWorker } from "./workers/client.js";
import type { Answer, Language } from "./workers/select.js";

const FIELDS = ["language", "selectors", "options", "format"];

export class SelectTab implements Shareable {
  readonly linkHolds = "It holds this tab's document, selectors and options.";
  readonly #form = byId<HTMLFormElement>("select-form");
  readonly #keep: () => void;
  #text = SAMPLES.yaml;
  readonly #first = this.save();
  readonly #result = new Editor(byId("select-result"), "Result");
  readonly #source = new Editor(byId("select-source"), "Document", (text) => {
    this.#text = text;
    this.#keep();
    this.#evaluate();
  });

  readonly #evaluate = latest(120, async (isStale) => {
    const format = field(this.#form, "format").value as Format;
    const [selectors, defines] = [this.#lines("selectors"), this.#lines("options")];
    const request = { language: this.#language, text: this.#text, selectors, defines, format };
    byId("select-busy").replaceChildren(working("Working…"));
    const answer = await selectWorker
      .run("select", request)
      .catch((thrown): Answer => ({ failure: asFailure(thrown), printed: "", warnings: [] }));
    byId("select-busy").replaceChildren();
    if (!isStale()) this.#show(answer, format);
  });

  constructor(keeper: Keeper) {
    this.#keep = keepTexts(
      keeper,
      "select",
      () => this.save(),
      (texts) => this.#take(texts),
    );
    this.#form.addEventListener("input", () => {
      // Only a sample follows the language. The visitor's own text stays.
      if (this.#isSample) this.#text = SAMPLES[this.#language];
      this.#keep();
      this.refresh();
    });
    onPress(byId("select-sample"), () => {
      this.#replace({ ...this.save(), text: SAMPLES[this.#language] }, !this.#isSample);
    });
    byId("select-result").hidden = true;
  }

  get #language(): Language {
    return field(this.#form, "language").value as Language;
  }

  get #isSample(): boolean {
    return Object.values(SAMPLES).includes(this.#text);
  }

  refresh(): void {
    byId("select-options").hidden = this.#language !== "kcl";
    this.#source.show(`document.${this.#language}`, this.#text);
    this.#evaluate();
  }

  save(): Texts {
    const fields = FIELDS.map((name) => [name, field(this.#form, name).value]);
    return { ...Object.fromEntries(fields), text: this.#text };
  }

  async restore(texts: Texts, reveal: () => void): Promise<void> {
    const before = this.save();
    const isOwn = (name: string): boolean =>
      ![this.#first[name], "", texts[name]].includes(before[name]);
    const losesWork = (!this.#isSample && isOwn("text")) || ["selectors", "options"].some(isOwn);
    if (losesWork) {
      reveal();
      const detail =
        "The link's document, selectors and options take the place of your own in the Select tab.";
      if (!(await ask("Replace your document?", detail, "Replace"))) return;
    }
    this.#replace(texts, losesWork);
  }

  #replace(texts: Texts, losesWork: boolean): void {
    const write = (next: Texts): void => {
      this.#take(next);
      this.#keep();
    };
    if (losesWork)
      replaceWithUndo("Replaced your document in Select.", texts, () => this.save(), write);
    else write(texts);
  }

  #take(texts: Texts): void {
    for (const name of FIELDS) field(this.#form, name).value = texts[name] ?? "";
    this.#text = texts.text ?? "";
    if (!byId("select").hidden) this.refresh();
  }

  /** Each line is what one argument is to the command line, so the page reads none of it. */
  #lines(name: string): string[] {
    return field(this.#form, name)
      .value.split("\n")
      .filter((line) => line.trim() !== "");
  }

  #show({ output, failure, printed, warnings }: Answer, format: Format): void {
    const notes = warnings.map((warning) => note("warning", "Warning", kclMessageHere(warning)));
    if (printed) notes.push(note("plain", "Printed", printed));
    if (failure) {
      const title = failure.name === "NoSuchFieldError" ? "No such field" : "No result";
      notes.push(note("error", title, kclMessageHere(failure.message)));
    }
    byId("select-notes").replaceChildren(...notes);
    byId("select-result").hidden = output === undefined;
    this.#result.show(`result.${format}`, output ?? "");
  }
}
