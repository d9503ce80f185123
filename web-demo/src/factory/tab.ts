import examples from "virtual:examples";
import { byId, onPress, toast } from "../dom.js";
import { latest } from "../latest.js";
import type { Shareable, Texts } from "../share.js";
import { asFailure, engineWorker, stopAll } from "../workers/client.js";
import { aliasFor, withImport } from "./imports.js";
import { ResultsPane } from "./results.js";
import { SourcePane } from "./source.js";
import { FACTORY, isPath, Workspace } from "./workspace.js";

export class FactoryTab implements Shareable {
  /** In the order of the menu. Each keeps its edits and state while another is shown. */
  readonly #workspaces = examples.map((example) => new Workspace(example));
  readonly #menu = byId<HTMLSelectElement>("example");
  #workspace = this.#workspaces[0] as Workspace;
  readonly #source = new SourcePane(this.#workspace, () => this.#noteEdit());
  readonly #results = new ResultsPane(this.#workspace, this.#source.visit);

  readonly #check = latest(250, async (isStale) => {
    const workspace = this.#workspace;
    if (!workspace.mayRun) return;
    const { diagnostics, graph } = await engineWorker
      .run("check", workspace.files)
      .catch((thrown) => {
        const failure = asFailure(thrown);
        return { diagnostics: failure.isStop ? undefined : failure.diagnostics, graph: undefined };
      });
    if (isStale()) return;
    workspace.diagnostics = diagnostics;
    // The last good graph stays, so that it does not flicker with every half-typed word.
    workspace.graph = graph ?? workspace.graph;
    this.#source.showProblems();
    this.#results.showGraph();
  });

  constructor() {
    this.#menu.addEventListener("change", () => this.#open(this.#menu.selectedIndex));
    onPress(byId("reset"), () =>
      this.#open(this.#menu.selectedIndex, new Workspace(this.#workspace.origin)),
    );
    onPress(byId("check"), () => this.#consent());
    onPress(byId("plan"), () => this.#plan(false));
    onPress(byId("plan-destroy"), () => this.#plan(true));
    onPress(byId("apply"), () => this.#results.apply(() => this.#source.show(this.#workspace)));
    addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
      if (key === "Enter" && (ctrlKey || metaKey) && !byId("factory").hidden) this.#plan(false);
    });
    this.#show();
  }

  save(): Texts {
    const { files, written } = this.#workspace;
    const isSource = ([path, content]: [string, unknown]): boolean =>
      typeof content === "string" && !written.has(path);
    return Object.fromEntries([...files].filter(isSource)) as Texts;
  }

  restore(texts: Texts): void {
    const files = Object.entries({ [FACTORY]: "", ...texts });
    if (!files.every(([path]) => isPath(path))) throw new Error("a file has a malformed path");
    const origin = { title: "From a link", tip: "", files, isFromLink: true };
    if (this.#results.isBusy) stopAll();
    // Stopped work reports to its own project first.
    setTimeout(() => this.#open(examples.length, new Workspace(origin)));
  }

  importProvider(name: string, component: Uint8Array): void {
    const workspace = this.#workspace;
    const alias = aliasFor(name);
    const path = `providers/${alias}.wasm`;
    const factory = withImport(workspace.text(FACTORY) ?? "", alias, path);
    workspace.files.set(path, component);
    if (factory) workspace.files.set(FACTORY, factory);
    toast(
      factory
        ? `Imported as ${alias}. Its nodes are ${alias}.KIND { … }.`
        : `Added ${path}. Import it as './${path}'.`,
    );
    this.#source.visit({ path: FACTORY });
    this.#noteEdit();
  }

  #open(index: number, workspace = this.#workspaces[index]): void {
    if (!workspace) return;
    this.#workspaces[index] = workspace;
    this.#workspace = workspace;
    this.#show();
    this.#check();
  }

  #show(): void {
    const workspace = this.#workspace;
    for (const [at, { origin }] of this.#workspaces.entries()) {
      if (!this.#menu.options[at]) this.#menu.add(new Option(origin.title));
    }
    this.#menu.selectedIndex = this.#workspaces.indexOf(workspace);
    byId("tip").textContent = workspace.origin.tip;
    byId("consent").hidden = workspace.mayRun;
    this.#source.show(workspace);
    this.#results.show(workspace);
  }

  #noteEdit(): void {
    this.#results.noteEdit();
    this.#check();
  }

  #consent(): void {
    this.#workspace.mayRun = true;
    byId("consent").hidden = true;
    if (!this.#workspace.diagnostics) this.#check();
  }

  #plan(destroy: boolean): void {
    this.#consent();
    this.#results.plan(destroy);
  }
}
