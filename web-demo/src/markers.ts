import { replaceWithUndo } from "./discard.js";
import { button, byId, field, html, note, pairs } from "./dom.js";
import { latest } from "./latest.js";
import type { Shareable, Texts } from "./share.js";
import type { Keeper } from "./storage/keeper.js";
import { keepTexts } from "./storage/texts.js";
import { asFailure, markerWorker } from "./workers/client.js";
import type { Explanation, Piece } from "./workers/markers.js";

const FIELDS = ["kind", "text", "estate"];
/** No marker is longer, so more would show nothing new. */
const MOST_PIECES = 1024;

const SAMPLES = [
  { label: "a network", kind: "key", text: "10.0.0.0/16" },
  { label: "an emoji", kind: "key", text: "launch 🚀+1" },
  { label: "a refused key", kind: "key", text: "50% off" },
  { label: "an address", kind: "address", text: 'module.net["eu.1"].aws_subnet.app[2]' },
  { label: "Gabion's own", kind: "address", text: "resource.site['eu']/resource.page['en']" },
  { label: "several tags", kind: "key", text: "(⊙)".repeat(14) },
];

export class MarkersTab implements Shareable {
  readonly linkHolds = "It holds this tab's text.";
  readonly #form = byId<HTMLFormElement>("marker-form");
  readonly #firstText = field(this.#form, "text").value;
  readonly #keep: () => void;

  readonly refresh = latest(0, async (isStale) => {
    const { kind = "", text = "", estate = "" } = this.save();
    try {
      const explanation = await markerWorker.run("explain", { kind, text, estate });
      if (!isStale()) show(explanation);
    } catch (thrown) {
      show({ pieces: [], refusal: asFailure(thrown).message, forms: [], tags: [] });
    }
  });

  constructor(keeper: Keeper) {
    this.#keep = keepTexts(
      keeper,
      "markers",
      () => this.save(),
      (texts) => this.#take(texts),
    );
    this.#form.addEventListener("input", () => {
      this.#keep();
      this.refresh();
    });
    for (const sample of SAMPLES) {
      byId("marker-samples").append(
        button({ class: "chip" }, () => this.restore(sample), sample.label),
      );
    }
  }

  save(): Texts {
    return Object.fromEntries(FIELDS.map((name) => [name, field(this.#form, name).value]));
  }

  restore(texts: Texts): void {
    const noLoss = ["", this.#firstText, texts.text, ...SAMPLES.map(({ text }) => text)];
    const replace = (next: Texts): void => {
      this.#take(next);
      this.#keep();
    };
    if (noLoss.includes(this.save().text)) replace(texts);
    else replaceWithUndo("Replaced your text in Markers.", texts, () => this.save(), replace);
  }

  #take(texts: Texts): void {
    for (const name of FIELDS) {
      const input = field(this.#form, name);
      input.value = texts[name] ?? input.value;
    }
    if (!byId("markers").hidden) this.refresh();
  }
}

function show({ pieces, refusal, estateRefusal, forms, tags }: Explanation): void {
  const isEscaped = pieces.some(({ fate }) => fate === "escaped");
  const summary = isEscaped ? "The highlighted characters are escaped." : "Nothing needs escaping.";
  byId("marker-verdict").replaceChildren(
    refusal ? note("error", "Refused", refusal) : note("good", "Valid", summary),
    ...(estateRefusal ? [note("warning", "No estate tag", estateRefusal)] : []),
  );
  const cells = html("ol", { class: "pieces" }, ...pieces.slice(0, MOST_PIECES).map(cell));
  byId("marker-result").replaceChildren(
    ...(pieces.length > 0 ? [card("Character by character", cells)] : []),
    ...(refusal ? [] : [card("Result", pairs(forms)), card("Tags on the resource", pairs(tags))]),
  );
}

function cell({ from, to, fate }: Piece): HTMLElement {
  const visible = (text: string): string => text.replaceAll(" ", "␣");
  const hex = from.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
  const codePoint = html("small", {}, [...from].length === 1 ? `U+${hex}` : "\u00a0");
  return html(
    "li",
    { class: fate },
    codePoint,
    html("b", {}, visible(from)),
    html("code", {}, visible(to) || "dropped"),
  );
}

function card(title: string, body: HTMLElement): HTMLElement {
  return html("div", { class: "card padded" }, html("h3", {}, title), body);
}
