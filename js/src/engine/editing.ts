// What an editor asks. Offsets count UTF-16 units, as those of a string do.

export interface Completions {
  /** The word that a candidate replaces. Choosing among them by that word is left to the editor. */
  readonly start: number;
  readonly end: number;
  /** The likeliest first. */
  readonly candidates: readonly Candidate[];
  /** What choosing any of them also needs, before the word. */
  readonly guard: Edit | null;
  /** There were too many, and these fit what has been typed. Ask again when that changes. */
  readonly isPartial: boolean;
}

export interface Candidate {
  readonly label: string;
  readonly sort:
    | "keyword"
    | "field"
    | "kind"
    | "variable"
    | "function"
    | "type"
    | "value"
    | "library";
  /** Its type, or a function's parameters. It may be empty, like `about`. */
  readonly detail: string;
  /** Markdown. Providers write some of it, so it may hold anything. */
  readonly about: string;
  /** What choosing it writes. */
  readonly text: string;
  /** The same with more, in the snippet syntax of the Language Server Protocol. */
  readonly snippet: string | null;
}

export interface Hover {
  readonly start: number;
  readonly end: number;
  /** Source text, such as `path: string`. */
  readonly heading: string;
  /** As a candidate's. */
  readonly about: string;
}

/** Puts `text` in place of what lies from `start` to `end` in the file at `path`. */
export interface Edit {
  readonly path: string;
  readonly start: number;
  readonly end: number;
  readonly text: string;
}
