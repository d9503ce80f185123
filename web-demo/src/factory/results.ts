import type { Diagnostic } from "gabion/engine";
import { byId, counted, html, note, setEnabled } from "../dom.js";
import { GraphView } from "../graph/view.js";
import { Tabs } from "../tabs.js";
import { asFailure, engineWorker, type Failure } from "../workers/client.js";
import { ActivityView } from "./activity.js";
import { diagnosticItems, type Visit } from "./diagnostics.js";
import { planElements, planSummary } from "./diff.js";
import { Progress } from "./progress.js";
import { showState } from "./state.js";
import type { Workspace } from "./workspace.js";

/** An apply pauses after each event, but for less when there are many. */
const PAUSE_MS = 280;
const ALL_PAUSES_MS = 5000;

/** Plans and applies, and shows what comes of it. */
export class ResultsPane {
  readonly #visit: Visit;
  readonly #graph = new GraphView(byId("graph"));
  readonly #activity = new ActivityView(byId("activity"));
  readonly #views = new Tabs(byId("views"), (view) => {
    if (view === "state") showState(byId("state"), this.#workspace);
  });
  #workspace: Workspace;
  #progress: Progress | undefined;
  #isBusy = false;
  #canApply = false;
  /** Whether no file was edited since the last plan began. */
  #isFresh = false;

  constructor(workspace: Workspace, visit: Visit) {
    this.#workspace = workspace;
    this.#visit = visit;
    // The views scroll, so the keyboard must be able to reach them.
    for (const id of ["diff", "activity", "state"]) byId(id).tabIndex = 0;
  }

  get isBusy(): boolean {
    return this.#isBusy;
  }

  show(workspace: Workspace): void {
    this.#workspace = workspace;
    this.#progress = undefined;
    this.#canApply = false;
    byId("diff").replaceChildren(byId<HTMLTemplateElement>("welcome").content.cloneNode(true));
    this.#activity.clear("An apply lists its steps and outputs here.");
    this.#views.show("diff");
    this.#report("");
  }

  showGraph(): void {
    this.#graph.show(this.#workspace.graph, this.#progress);
  }

  noteEdit(): void {
    this.#isFresh = false;
    if (this.#isBusy || !this.#progress) return;
    this.#progress = undefined;
    this.#canApply = false;
    this.#report("Edited: plan again");
  }

  async plan(destroy: boolean): Promise<void> {
    if (this.#isBusy) return;
    this.#progress = undefined;
    this.#isFresh = true;
    await this.#perform("Planning…", async () => {
      const view = byId("diff");
      this.#views.show("diff");
      view.replaceChildren(html("p", { class: "empty" }, "Planning…"));
      try {
        const plan = await engineWorker.run("plan", {
          contents: this.#workspace.contents,
          destroy,
        });
        view.replaceChildren(this.#list(plan.warnings), ...planElements(plan));
        this.#progress = new Progress(plan);
        this.#canApply = plan.hasChanges;
        return planSummary(plan);
      } catch (thrown) {
        const failure = asFailure(thrown);
        view.replaceChildren(this.#explain(failure));
        return failure.isStop ? "Stopped" : "The plan failed";
      }
    });
  }

  async apply(onFiles: () => void): Promise<void> {
    const progress = this.#progress;
    if (!progress) return;
    await this.#perform("Applying…", async () => {
      this.#activity.clear();
      this.#views.show("activity");
      try {
        await this.#follow(progress, onFiles);
        progress.outcome = "applied";
        this.#activity.outputs(await engineWorker.run("outputs", this.#workspace.contents));
        return `Applied ${counted(progress.changes.length, "change")}`;
      } catch (thrown) {
        const failure = asFailure(thrown);
        progress.outcome ??= "halted";
        this.#activity.add(this.#explain(failure));
        return failure.isStop ? "Stopped" : "The apply failed";
      } finally {
        if (this.#views.current === "state") this.#views.show("state");
      }
    });
  }

  #follow(progress: Progress, onFiles: () => void): Promise<void> {
    const isCalm = matchMedia("(prefers-reduced-motion: reduce)").matches;
    const pauseMs = isCalm ? 0 : Math.min(PAUSE_MS, ALL_PAUSES_MS / (2 * progress.changes.length));
    return engineWorker.run("apply", { pauseMs }, (news) => {
      if ("changes" in news) {
        this.#workspace.absorb(news.changes);
        if (news.changes.files.length > 0) onFiles();
      } else if ("log" in news) {
        this.#activity.log(news.log);
      } else {
        progress.record(news.event);
        this.#activity.event(news.event);
        this.showGraph();
      }
    });
  }

  /** `work` gives the status to end with. */
  async #perform(status: string, work: () => Promise<string>): Promise<void> {
    this.#isBusy = true;
    this.#canApply = false;
    this.#report(status);
    byId("results").scrollIntoView({ block: "nearest" });
    const outcome = await work().finally(() => {
      this.#isBusy = false;
    });
    this.#report(outcome);
    if (!this.#isFresh) this.noteEdit();
  }

  #report(status: string): void {
    byId("status").textContent = status;
    byId("status").classList.toggle("failed", status.endsWith("failed"));
    for (const id of ["plan", "plan-destroy", "reset"]) setEnabled(byId(id), !this.#isBusy);
    byId<HTMLSelectElement>("example").disabled = this.#isBusy;
    setEnabled(byId("apply"), this.#canApply);
    byId("plan").classList.toggle("primary", !this.#canApply);
    this.showGraph();
  }

  #explain(failure: Failure): HTMLElement {
    if (!failure.isStop) return this.#list(failure.diagnostics);
    return note(
      "warning",
      "Stopped",
      "Files and state hold every step that had finished. Plan again to go on.",
    );
  }

  #list(diagnostics: readonly Diagnostic[]): HTMLElement {
    return html("ul", { class: "diagnostics" }, ...diagnosticItems(diagnostics, this.#visit));
  }
}
