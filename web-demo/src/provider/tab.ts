import type { Inspection } from "gabion/engine";
import sampleSource from "../../../guest-providers/examples/dice/src/lib.rs?raw";
import sampleUrl from "../../generated/dice.wasm?url";
import { ask } from "../discard.js";
import { button, byId, html, note, onPress, working } from "../dom.js";
import type { Shareable, Texts } from "../share.js";
import type { Keeper } from "../storage/keeper.js";
import { asFailure, Failure, inspectionWorker } from "../workers/client.js";
import { schemaElements } from "./schema.js";

export interface Component {
  readonly name: string;
  readonly bytes: Uint8Array;
  /** What it may want that a browser cannot give. */
  readonly caveat: string | undefined;
}

const ID = "provider";
const SAMPLE = "the sample";
const OUT_OF_REACH = new Map([
  ["aws", "AWS"],
  ["http", "the network"],
  ["programs", "programs"],
]);

/** Shows one component. The last one that loaded is kept. */
export class ProviderTab implements Shareable {
  readonly linkHolds =
    "It opens this tab, with the sample if that is shown, but holds no component.";
  readonly #keeper: Keeper;
  readonly #onImport: (component: Component) => void;
  #kept: { label: string; bytes: Uint8Array } | undefined;
  #isKeptShown = false;
  #newest = 0;

  constructor(keeper: Keeper, onImport: (component: Component) => void) {
    this.#keeper = keeper;
    this.#onImport = onImport;
    keeper.register(ID, {
      partsOf: () => this.#kept && new Map(Object.entries(this.#kept)),
      adopt: (_, parts) => {
        // What is on show here stays.
        if (this.#isKeptShown) return false;
        this.#kept = parts && {
          label: parts.get("label") as string,
          bytes: parts.get("bytes") as Uint8Array,
        };
        return true;
      },
    });
    byId("sample-source").textContent = sampleSource;
    onPress(byId("provider-sample"), () => this.#showSample());
    const input = byId<HTMLInputElement>("component");
    input.addEventListener("change", () => {
      if (input.files?.[0]) this.take(input.files[0]);
      // Choosing the same file again, after a rebuild, is then a change too.
      input.value = "";
    });
  }

  refresh(): void {
    const kept = this.#kept;
    if (kept && !this.#isKeptShown) this.#show(kept.label, async () => kept.bytes);
  }

  save(): Texts {
    return this.#kept?.label === SAMPLE ? { shown: "sample" } : {};
  }

  async restore({ shown }: Texts, reveal: () => void): Promise<void> {
    if (shown !== "sample") return;
    const label = this.#kept?.label ?? SAMPLE;
    const detail = `It takes the place of ${label} in the Provider tab.`;
    reveal();
    if (label === SAMPLE || (await ask("Show the sample?", detail, "Replace"))) this.#showSample();
  }

  take(file: File): void {
    this.#show(file.name, async () => new Uint8Array(await file.arrayBuffer()));
  }

  #showSample(): void {
    this.#show(SAMPLE, async () => {
      const response = await fetch(sampleUrl);
      if (!response.ok) throw new Failure("Missing", `the site answered ${response.status}`);
      return new Uint8Array(await response.arrayBuffer());
    });
  }

  async #show(label: string, read: () => Promise<Uint8Array>): Promise<void> {
    const ticket = ++this.#newest;
    const status = byId("provider-status");
    this.#isKeptShown = true;
    // A component that hangs must not hold up the next.
    if (inspectionWorker.isBusy) inspectionWorker.end(new Failure("Stopped", "Another came."));
    status.replaceChildren(working(`Reading ${label}…`));
    byId("schema").replaceChildren();
    try {
      // A dropped directory cannot be read.
      const bytes = await read().catch(({ name, message }) => {
        throw new Failure(name, message);
      });
      if (ticket !== this.#newest) return;
      const inspection = await inspectionWorker.run("inspect", bytes);
      if (ticket !== this.#newest) return;
      if (bytes !== this.#kept?.bytes) {
        this.#kept = { label, bytes };
        this.#keeper.save(ID);
      }
      this.#present(label, bytes, inspection);
    } catch (thrown) {
      const { message } = asFailure(thrown);
      if (ticket !== this.#newest) return;
      status.replaceChildren(note("error", `Cannot load ${label}`, message));
    }
  }

  #present(label: string, bytes: Uint8Array, inspection: Inspection): void {
    const caveat = caveatOf(inspection);
    const [about, ...rest] = schemaElements(inspection.text);
    const component = { name: inspection.name, bytes, caveat };
    if (label === SAMPLE) about.append(html("p", { class: "usage muted" }, ...sampleUsage()));
    about.append(
      button({ class: "button primary" }, () => this.#onImport(component), "Import in the factory"),
    );
    byId("provider-status").replaceChildren(
      caveat ? note("warning", `Loaded ${label}`, caveat) : note("good", `Loaded ${label}`),
    );
    byId("schema").replaceChildren(about, ...rest);
  }
}

function sampleUsage(): (HTMLElement | string)[] {
  const node = html("code", {}, "die: dice.roll { sides: 20 }");
  return ["Import it, write ", node, " among the factory's resources, and plan."];
}

function caveatOf({ capabilities }: Inspection): string | undefined {
  const wanted = capabilities.flatMap(({ name }) => OUT_OF_REACH.get(name) ?? []);
  if (wanted.length === 0) return undefined;
  const list = new Intl.ListFormat("en", { type: "disjunction" }).format(wanted);
  return `The playground cannot reach ${list}. Kinds that do so check here, but run only with the command line.`;
}
