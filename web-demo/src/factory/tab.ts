import { ask, offerUndo } from "../discard.js";
import { byId, onPress, toast } from "../dom.js";
import { eachFrame, latest } from "../latest.js";
import type { Component } from "../provider/tab.js";
import type { Shareable, Texts } from "../share.js";
import type { Keeper } from "../storage/keeper.js";
import { asFailure, engineWorker } from "../workers/client.js";
import { download } from "./download.js";
import { importOf } from "./imports.js";
import { showProjects, showStacks } from "./menus.js";
import { Projects } from "./projects.js";
import { ResultsPane } from "./results.js";
import { SourcePane } from "./source.js";
import { FACTORY, isPath, Workspace } from "./workspace.js";

/** In a link, this holds the stack that was chosen. No file can have it as its path. */
const STACK = "/stack";

export class FactoryTab implements Shareable {
  readonly linkHolds = "It holds this tab's text, secrets included, but no state or component.";
  readonly #projects: Projects;
  readonly #onMove: () => void;
  readonly #source: SourcePane;
  readonly #results: ResultsPane;
  #workspace: Workspace;

  readonly #check = latest(250, async (isStale) => {
    const workspace = this.#workspace;
    if (!workspace.mayRun) return;
    try {
      const { files, stack } = workspace;
      const found = await engineWorker.run("check", { files, stack });
      if (isStale()) return;
      // The last good graph stays, so that it does not flicker with every half-typed word.
      Object.assign(workspace, found, { graph: found.graph ?? workspace.graph });
    } catch (thrown) {
      const failure = asFailure(thrown);
      if (isStale()) return;
      workspace.diagnostics = failure.isStop ? undefined : failure.diagnostics;
    }
    showStacks(workspace);
    this.#source.showProblems();
    this.#results.showGraph();
  });

  /** `onMove` hears when another project is shown. */
  constructor(keeper: Keeper, onMove: () => void) {
    const projects = new Projects(keeper);
    this.#projects = projects;
    this.#onMove = onMove;
    this.#workspace = projects.current;
    this.#source = new SourcePane(this.#workspace, (workspace) => this.#noteEdit(workspace));
    this.#results = new ResultsPane(this.#workspace, this.#source.visit, () => projects.catchUp());
    projects.watcher = {
      isInUse: (workspace) => workspace === this.#workspace && this.#results.isBusy,
      onChange: () => this.#follow(),
    };
    this.#listen();
    this.#show();
  }

  get projectId(): string {
    return this.#projects.currentId;
  }

  async openProject(id: string): Promise<void> {
    if (id === this.projectId || !this.#projects.all.has(id)) return;
    if (this.#results.isBusy) toast("The project opens when this run ends, or at Stop.");
    await this.#results.idle();
    if (this.#projects.all.has(id)) this.#projects.currentId = id;
    this.#follow();
  }

  save(): Texts {
    const texts = [...this.#workspace.sources].filter(([, content]) => typeof content === "string");
    const { stack, stacks } = this.#workspace;
    const choice = stack && stack !== stacks[0] ? { [STACK]: stack } : {};
    return { ...(Object.fromEntries(texts) as Texts), ...choice };
  }

  /** A link becomes a project of its own, unless one is still just as the link has it. */
  restore({ [STACK]: stack, ...texts }: Texts): Promise<void> {
    const files = Object.entries({ [FACTORY]: "", ...texts });
    if (!files.every(([path]) => isPath(path))) throw new Error("a file has a malformed path");
    const projects = this.#projects;
    const same = [...projects.all].find(([id, it]) => !projects.exampleOf(id) && it.isJust(files));
    const made = Object.assign(new Workspace("From a link", files), { mayRun: false, stack });
    return this.openProject(same?.[0] ?? projects.add(made));
  }

  importProvider({ name, bytes, caveat }: Component): void {
    const workspace = this.#workspace;
    const { alias, path, factory } = importOf(workspace.text(FACTORY) ?? "", name);
    const old = workspace.files.get(path);
    if (old === undefined && !workspace.isFree(path)) {
      toast(`Not imported: another file is in the way of ${path}.`);
      return;
    }
    if (old !== undefined) {
      const { lineage } = workspace;
      const undo = (): void => {
        lineage.latest.files.set(path, old);
        this.#noteEdit(lineage.latest);
      };
      offerUndo(`Replaced ${path}.`, undo, lineage);
    }
    workspace.files.set(path, bytes);
    if (factory) workspace.files.set(FACTORY, factory);
    const done = factory
      ? `Imported as ${alias}. Its nodes are ${alias}.KIND { … }.`
      : `Added ${path}. Import it as './${path}'.`;
    toast(`${done} ${caveat ?? ""}`);
    this.#source.visit({ path: FACTORY });
    this.#noteEdit(workspace);
  }

  #listen(): void {
    const projectMenu = byId<HTMLSelectElement>("project");
    const stackMenu = byId<HTMLSelectElement>("stack");
    projectMenu.addEventListener("change", () => this.openProject(projectMenu.value));
    stackMenu.addEventListener("change", () => {
      this.#workspace.stack = stackMenu.value;
      this.#projects.save(this.#workspace);
      this.#results.show(this.#workspace);
      this.#check();
    });
    onPress(byId("reset"), () => this.#discard());
    onPress(byId("download"), () => {
      download(this.#workspace);
      const { stacks, stack } = this.#workspace;
      const command = stacks.length > 1 ? `gabion up -c ${stack}` : "gabion up";
      toast(`Unzip it, and run “${command}” there. State and written files stay in this browser.`);
    });
    onPress(byId("check"), () => this.#consent());
    onPress(byId("plan"), () => this.#plan(false));
    onPress(byId("plan-destroy"), () => this.#plan(true));
    const showFiles = eachFrame(() => this.#source.show(this.#workspace));
    onPress(byId("apply"), () =>
      this.#results
        .apply(({ files }) => {
          this.#projects.save(this.#workspace);
          // The open file is shown at once, or a keystroke could bring back its old text.
          if (files.some(([path]) => path === this.#workspace.openPath))
            this.#source.show(this.#workspace);
          else if (files.length > 0) showFiles();
        })
        .then(() => this.#source.show(this.#workspace)),
    );
    addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
      const isInReach = !byId("factory").hidden && !document.querySelector("dialog[open]");
      if (key === "Enter" && (ctrlKey || metaKey) && isInReach) this.#plan(false);
    });
  }

  async #discard(): Promise<void> {
    const id = this.projectId;
    const { title } = this.#workspace;
    const [verb, detail] = this.#projects.exampleOf(id)
      ? ["Reset", "Your edits, files and state go, and the example starts anew."]
      : ["Remove", "Its files and state go from this browser."];
    if (this.#projects.isUntouched(id) || (await ask(`${verb} “${title}”?`, detail, verb))) {
      this.#projects.discard(id);
    }
  }

  #follow(): void {
    if (this.#projects.current === this.#workspace) showProjects(this.#projects);
    else this.#show(true);
    this.#onMove();
  }

  /** The first view of an example needs no check, and so no engine. */
  #show(isLater = false): void {
    const workspace = this.#projects.current;
    this.#workspace = workspace;
    showProjects(this.#projects);
    showStacks(workspace);
    byId("consent").hidden = workspace.mayRun;
    this.#source.show(workspace);
    this.#results.show(workspace);
    if (isLater || !this.#projects.isUntouched(this.projectId)) this.#check();
  }

  #noteEdit(workspace: Workspace): void {
    this.#projects.save(workspace);
    if (workspace !== this.#workspace) return;
    this.#results.noteEdit();
    this.#check();
  }

  #consent(): void {
    const workspace = this.#workspace;
    if (!workspace.mayRun) {
      workspace.mayRun = true;
      this.#projects.save(workspace);
    }
    if (byId("consent").contains(document.activeElement)) byId("plan").focus();
    byId("consent").hidden = true;
    if (!workspace.diagnostics) this.#check();
  }

  #plan(destroy: boolean): void {
    this.#consent();
    this.#results.plan(destroy);
  }
}
