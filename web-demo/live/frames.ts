// What the program sends. `host/live/src/frame.rs` has the same types. Times are in milliseconds.

import type { GraphNode } from "../src/graph/card.js";
import type { StepState } from "../src/graph/look.js";

export interface Frame {
  readonly now: number;
  readonly graph: FoldedGraph | null;
  readonly steps: readonly Step[];
  readonly lines: readonly Line[];
  readonly status: Status | null;
}

export interface FoldedGraph {
  readonly factory: string;
  readonly stack: string;
  readonly nodes: readonly FoldedNode[];
  readonly edges: readonly (readonly [waiting: number, awaited: number])[];
  readonly omitsEdges: boolean;
}

export interface FoldedNode extends GraphNode {
  readonly isDeferred: boolean;
  readonly isLeaving: boolean;
}

export interface Step extends StepState {
  readonly id: number;
  readonly node: number;
  readonly address: string;
  readonly startedAt: number | null;
  readonly elapsed: number | null;
  readonly fault: Fault | null;
}

export interface Line {
  readonly number: number;
  readonly node: number | null;
  readonly address: string | null;
  readonly text: string;
}

export type Phase =
  | "planning"
  | "planned"
  | "applying"
  | "stopping"
  | "succeeded"
  | "failed"
  | "interrupted"
  | "refused";

export interface Status {
  readonly phase: Phase;
  readonly round: number;
  readonly startedAt: number | null;
  readonly conclusions: readonly string[];
  readonly faults: readonly Fault[];
  readonly lost: readonly string[];
  readonly isLast: boolean;
}

export interface Fault {
  readonly address: string | null;
  readonly code: string;
  readonly message: string;
  readonly hint: string | null;
}
