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
  /** Both by each node that a step is an instance of, or lies in. */
  readonly #steps = new Map<string, Step[]>();
  readonly #failed = new Set<string>();
  readonly isDestroy: boolean;

  constructor(plan: Plan) {
    this.changes = plan.steps.filter((step) => !step.composite && CHANGES.includes(step.decision));
    for (const step of this.changes) {
      for (const node of nodesAround(step.address)) {
        const steps = this.#steps.get(node) ?? [];
        this.#steps.set(node, steps);
        steps.push(step);
      }
    }
    this.isDestroy = JSON.parse(plan.json).destroy;
  }

  record({ address, stage }: ApplyEvent): void {
    this.#stages.set(address, stage);
    if (stage === "fail") for (const node of nodesAround(address)) this.#failed.add(node);
  }

  look(node: string): Look {
    if (node.startsWith("output.")) {
      if (this.outcome !== "applied") return { tone: "idle" };
      return this.isDestroy ? { tone: "destroyed", caption: "removed" } : { tone: "done" };
    }
    const steps = this.#steps.get(node) ?? [];
    const states = steps.map((step) => ({ ...step, stage: this.#stages.get(step.address) }));
    const look = lookOf(states, this.outcome !== undefined);
    // A read, or the call of a composite, can fail though it changes nothing.
    const hasFailed = this.#failed.has(node);
    if (hasFailed && look.tone !== "failed") return FAILED;
    if (node.startsWith("data-source.") && !hasFailed) return { tone: "idle" };
    const hasDrift = states.some(({ drift, gone, stage }) => (drift || gone) && !stage);
    return hasDrift ? { ...look, caption: `${look.caption} · drift` } : look;
  }
}

function nodesAround(address: string): string[] {
  const parts = address.replace(INSTANCE_KEY, "").split("/");
  return parts.map((_, at) => parts.slice(0, at + 1).join("/"));
}
