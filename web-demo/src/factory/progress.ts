import type { ApplyEvent, Decision, Plan, Step } from "gabion/engine";
import { FAILED, type Look, lookOf } from "../graph/look.js";

const CHANGES: readonly Decision[] = ["destroy", "replace", "update", "create", "rerun"];
const INSTANCE_KEY = /\['(?:\\.|[^'\\])*'\]/g;

/** How far a plan has come, told by the graph's nodes and not by their instances. */
export class Progress {
  readonly changes: readonly Step[];
  /** Set once the apply has ended, whichever way. */
  outcome: "applied" | "halted" | undefined;
  readonly #stages = new Map<string, ApplyEvent["stage"]>();
  readonly #isDestroy: boolean;

  constructor(plan: Plan) {
    this.changes = plan.steps.filter((step) => !step.composite && CHANGES.includes(step.decision));
    this.#isDestroy = JSON.parse(plan.json).destroy;
  }

  record({ address, stage }: ApplyEvent): void {
    this.#stages.set(address, stage);
  }

  look(node: string): Look {
    if (node.startsWith("output.")) {
      if (this.outcome !== "applied") return { tone: "idle" };
      return this.#isDestroy ? { tone: "destroyed", caption: "removed" } : { tone: "done" };
    }
    const isInside = (address: string): boolean =>
      `${address.replace(INSTANCE_KEY, "")}/`.startsWith(`${node}/`);
    const steps = this.changes.filter(({ address }) => isInside(address));
    const states = steps.map((step) => ({ ...step, stage: this.#stages.get(step.address) }));
    const look = lookOf(states, this.outcome !== undefined);
    // A read, or the call of a composite, can fail though it changes nothing.
    const hasFailed = [...this.#stages].some(([at, stage]) => stage === "fail" && isInside(at));
    if (hasFailed && look.tone !== "failed") return FAILED;
    if (node.startsWith("data-source.") && !hasFailed) return { tone: "idle" };
    const hasDrift = states.some(({ drift, gone, stage }) => (drift || gone) && !stage);
    return hasDrift ? { ...look, caption: `${look.caption} · drift` } : look;
  }
}
