import type { ApplyEvent, Decision, Plan, Step } from "gabion/engine";

const CHANGES: readonly Decision[] = ["destroy", "replace", "update", "create", "rerun"];
const INSTANCE_KEY = /\['(?:\\.|[^'\\])*'\]/g;

export interface Look {
  /** A decision, or `running`, `done`, `failed` or `idle`. */
  readonly tone: string;
  readonly caption?: string;
}

/** How far a plan has come, told by the graph's nodes and not by their instances. */
export class Progress {
  readonly changes: readonly Step[];
  /** Set once the apply has ended, whichever way. */
  outcome: "applied" | "halted" | undefined;
  readonly #stages = new Map<string, ApplyEvent["stage"]>();

  constructor(plan: Plan) {
    this.changes = plan.steps.filter((step) => !step.composite && CHANGES.includes(step.decision));
  }

  record({ address, stage }: ApplyEvent): void {
    this.#stages.set(address, stage);
  }

  look(node: string): Look {
    if (node.startsWith("output.")) return { tone: this.outcome === "applied" ? "done" : "idle" };
    const isInside = (address: string): boolean =>
      `${address.replace(INSTANCE_KEY, "")}/`.startsWith(`${node}/`);
    const steps = this.changes.filter(({ address }) => isInside(address));
    const stages = [...this.#stages]
      .filter(([address]) => isInside(address))
      .map(([, stage]) => stage);
    if (stages.includes("fail")) return { tone: "failed", caption: "failed" };
    if (node.startsWith("data-source.")) return { tone: "idle" };
    if (steps.length === 0) return { tone: "idle", caption: "no change" };
    if (stages.length === 0) return intent(steps);
    const done = steps.filter(({ address }) => this.#stages.get(address) === "done").length;
    const caption = `${done} of ${steps.length} done`;
    if (done === steps.length) return { tone: "done", caption: `✓ ${caption}` };
    return { tone: this.outcome ? "failed" : "running", caption };
  }
}

function intent(steps: Step[]): Look {
  const decisions = CHANGES.filter((decision) => steps.some((step) => step.decision === decision));
  const [gravest = "update"] = decisions;
  const drift = steps.some((step) => step.drift || step.gone) ? " · drift" : "";
  return {
    tone: gravest,
    caption: `${steps.length} to ${decisions.length > 1 ? "change" : gravest}${drift}`,
  };
}
