import type { Applied, ApplyEvent, Diagnostic, Log, Plan } from "gabion/engine";
import { byId, html, note, setEnabled, working } from "../dom.js";
import { GraphView } from "../graph/view.js";
import { eachFrame } from "../latest.js";
import { Tabs } from "../tabs.js";
import { asFailure, engineWorker, type Failure } from "../workers/client.js";
import type { Changes } from "../workers/mirror.js";
import { ActivityView } from "./activity.js";
import { diagnosticItems, type Visit } from "./diagnostics.js";
import { applySummary, planElements, planSummary } from "./diff.js";
import { showStacks } from "./menus.js";
import { Progress } from "./progress.js";
import { showState } from "./state.js";
import type { Workspace } from "./workspace.js";

/** An apply pauses after each event, but for less when there are many. */
const PAUSE_MS = 280;
const ALL_PAUSES_MS = 5000;
/** Browsers make a timer wait this long at least. */
const SHORTEST_PAUSE_MS = 4;

type Status = [text: string, tone?: "good" | "warning" | "error"];

/** Plans and applies, and shows what comes of it. */
export class ResultsPane {
  readonly #visit: Visit;
  readonly #onIdle: () => void;
  readonly #graph = new GraphView(byId("graph"));
  readonly #activity = new ActivityView(byId("activity"));
  readonly #views = new Tabs(byId("views"), (view) => {
    if (view === "state") showState(byId("state"), this.#workspace, this.#visit);
  });
  #workspace: Workspace;
  #progress: Progress | undefined;
  /** The last plan, or why there is none. An edit withdraws either. */
  #planned: Plan | "failed" | undefined;
  #isBusy = false;
  #running: Promise<unknown> | undefined;
  #canApply = false;
  /** Whether no file was edited since the last plan began. */
  #isFresh = false;

  constructor(workspace: Workspace, visit: Visit, onIdle: () => void) {
    this.#onIdle = onIdle;
    this.#workspace = workspace;
    this.#visit = visit;
    // The views scroll, so the keyboard must be able to reach them.
    for (const id of ["diff", "activity", "state"]) byId(id).tabIndex = 0;
  }

  get isBusy(): boolean {
    return this.#isBusy;
  }

  async idle(): Promise<void> {
    while (this.#isBusy) await this.#running;
  }

  show(workspace: Workspace): void {
    this.#workspace = workspace;
    this.#progress = this.#planned = undefined;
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
    if (this.#isBusy || !this.#planned) return;
    if (this.#planned === "failed") {
      byId("diff").replaceChildren(html("p", { class: "empty" }, "Plan again to see the diff."));
    }
    this.#progress = this.#planned = undefined;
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
      view.replaceChildren(working("Planning…"));
      const workspace = this.#workspace;
      try {
        const plan = await engineWorker.run(
          "plan",
          { contents: workspace.contents, destroy },
          (found) => showStacks(Object.assign(workspace, found)),
        );
        view.replaceChildren(this.#list(plan.warnings), ...planElements(plan));
        this.#progress = new Progress(plan);
        this.#planned = plan;
        this.#canApply = plan.hasChanges;
        return [planSummary(plan), destroy && plan.hasChanges ? "warning" : "good"];
      } catch (thrown) {
        const failure = asFailure(thrown);
        this.#planned = "failed";
        view.replaceChildren(this.#explain(failure));
        return failure.isStop ? ["Stopped", "warning"] : ["The plan failed", "error"];
      }
    });
  }

  async apply(onChanges: (changes: Changes) => void): Promise<void> {
    const [progress, plan] = [this.#progress, this.#planned];
    if (!progress || typeof plan !== "object") return;
    await this.#perform("Applying…", async () => {
      this.#activity.clear();
      this.#views.show("activity");
      try {
        const applied = await this.#follow(progress, onChanges);
        progress.outcome = "applied";
        this.#activity.outputs(applied.outputs);
        return [applySummary(plan, applied), "good"];
      } catch (thrown) {
        const failure = asFailure(thrown);
        progress.outcome ??= "halted";
        this.#activity.add(this.#explain(failure));
        return failure.isStop ? ["Stopped", "warning"] : ["The apply failed", "error"];
      } finally {
        if (this.#views.current === "state") this.#views.show("state");
      }
    });
  }

  /** The engine runs at full speed. Only the telling is slow, and Stop ends that at once. */
  async #follow(progress: Progress, onChanges: (changes: Changes) => void): Promise<Applied> {
    const absorb = this.#workspace.follow();
    const showGraph = eachFrame(() => this.showGraph());
    const isCalm = matchMedia("(prefers-reduced-motion: reduce)").matches;
    let pauseMs = isCalm ? 0 : Math.min(PAUSE_MS, ALL_PAUSES_MS / (2 * progress.changes.length));
    let told = Promise.resolve();
    const tell = async (news: { log: Log } | { event: ApplyEvent }): Promise<void> => {
      if ("log" in news) return this.#activity.log(news.log);
      progress.record(news.event);
      this.#activity.event(news.event);
      if (pauseMs < SHORTEST_PAUSE_MS) return showGraph();
      this.showGraph();
      await new Promise((resolve) => setTimeout(resolve, pauseMs));
    };
    try {
      return await engineWorker.run("apply", undefined, (news) => {
        if ("changes" in news) {
          absorb(news.changes);
          onChanges(news.changes);
        } else told = told.then(() => tell(news));
      });
    } catch (thrown) {
      if (asFailure(thrown).isStop) pauseMs = 0;
      throw thrown;
    } finally {
      await told;
    }
  }

  /** `work` gives the status to end with. */
  async #perform(status: string, work: () => Promise<Status>): Promise<void> {
    this.#isBusy = true;
    this.#canApply = false;
    this.#report(status);
    // Where the buttons are at the top, the results are in view with them.
    if (getComputedStyle(byId("run")).position === "fixed") {
      byId("results").scrollIntoView();
    }
    const ending = work().finally(() => {
      this.#isBusy = false;
    });
    this.#running = ending.then((outcome) => {
      this.#report(...outcome);
      if (!this.#isFresh) this.noteEdit();
      this.#onIdle();
    });
    await this.#running;
  }

  #report(...[text, tone]: Status): void {
    byId("status").textContent = text;
    byId("status").className = tone ?? "";
    for (const id of ["plan", "plan-destroy", "reset"]) setEnabled(byId(id), !this.#isBusy);
    for (const id of ["project", "stack"]) byId<HTMLSelectElement>(id).disabled = this.#isBusy;
    setEnabled(byId("apply"), this.#canApply);
    const destroys = this.#canApply && this.#progress?.isDestroy === true;
    byId("apply").classList.toggle("danger", destroys);
    byId("apply").classList.toggle("primary", !destroys);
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
