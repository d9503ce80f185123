// What a card says of the steps that it stands for.

/** The gravest first. */
const DECISIONS = ["destroy", "replace", "update", "create", "rerun", "read"] as const;
const WORDS: Record<string, readonly [intent: string, outcome: string]> = {
  destroy: ["destroy", "destroyed"],
  replace: ["replace", "replaced"],
  update: ["update", "updated"],
  create: ["create", "created"],
  rerun: ["run", "ran"],
  read: ["read", "read"],
};

export type Tone =
  (typeof DECISIONS)[number] | "idle" | "running" | "done" | "destroyed" | "failed" | "halted";

export interface Look {
  readonly tone: Tone;
  readonly caption?: string;
  /** The share of its steps that are done, while some are left. */
  readonly share?: number;
}

export interface StepState {
  readonly decision: string;
  /** Its object is retained, and only leaves the state. */
  readonly letGo?: boolean;
  /** None until it starts. */
  readonly stage: "start" | "done" | "fail" | null | undefined;
}

export const FAILED: Look = { tone: "failed", caption: "✕ failed" };

const numbers = new Intl.NumberFormat("en");

export function figure(count: number): string {
  return numbers.format(count);
}

/** What a step is to do, and what it has then done. One that turned out needless has kept its object. */
export function wordsOf({ decision, letGo }: StepState): readonly [string, string] {
  if (letGo && decision === "destroy") return ["let go", "let go"];
  return WORDS[decision] ?? ["check", "kept"];
}

/** `isOver` says that no more steps will start or end. */
export function lookOf(steps: readonly StepState[], isOver: boolean): Look {
  if (steps.length === 0) return { tone: "idle", caption: "no change" };
  const count = (stage: StepState["stage"]): number =>
    steps.filter((step) => step.stage === stage).length;
  const [running, done, failed] = [count("start"), count("done"), count("fail")];
  const [all, isSingle] = [figure(steps.length), steps.length === 1];
  const inWords = (tense: 0 | 1, mixed: string): string => {
    const [word = mixed, other] = new Set(steps.map((step) => wordsOf(step)[tense]));
    return other ? mixed : word;
  };

  if (failed > 0) {
    return isSingle ? FAILED : { ...FAILED, caption: `✕ ${figure(failed)} of ${all} failed` };
  }
  if (done === steps.length) {
    const outcome = `${isSingle ? "" : `${all} `}${inWords(1, "done")}`;
    const isGone = steps.every(({ decision }) => decision === "destroy");
    return { tone: isGone ? "destroyed" : "done", caption: isGone ? outcome : `✓ ${outcome}` };
  }
  if (running + done > 0) {
    const tone = isOver ? "halted" : "running";
    if (isSingle) return { tone, caption: isOver ? "cut off" : "running" };
    return { tone, caption: `${figure(done)} of ${all} done`, share: done / steps.length };
  }
  if (isOver) return { tone: "halted", caption: "not started" };
  const gravest = DECISIONS.find((decision) => steps.some((step) => step.decision === decision));
  return { tone: gravest ?? "update", caption: `${all} to ${inWords(0, "change")}` };
}
