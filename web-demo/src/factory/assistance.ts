// Completion and hover in the editor. The engine gives the answers, as it does for `gabion lsp`.

import {
  autocompletion,
  type Completion,
  type CompletionContext,
  type CompletionResult,
  snippet,
} from "@codemirror/autocomplete";
import type { Extension } from "@codemirror/state";
import { type EditorView, hoverTooltip, type Tooltip } from "@codemirror/view";
import type { Candidate, Edit } from "gabion/engine";
import { html, withCode } from "../dom.js";
import { asFailure, engineWorker } from "../workers/client.js";
import type { Workspace } from "./workspace.js";

/** Before the cursor, these open the list by themselves. */
const TRIGGER = /[\w@.'/-]$/;

/** While only these are typed, the list is narrowed and not asked for again. */
const WORD = /^@?[\w-]*$/;

const ICONS: Record<Candidate["sort"], string> = {
  keyword: "keyword",
  field: "property",
  kind: "class",
  variable: "variable",
  function: "function",
  type: "type",
  value: "constant",
  library: "namespace",
};

export function assistance(path: string, current: () => Workspace): Extension {
  /** An answer loads the project's providers, which those of a link may not yet. */
  const ask = async <Job extends "complete" | "hover">(job: Job, offset: number) => {
    const { files, mayRun } = current();
    if (!mayRun) return undefined;
    return engineWorker.run(job, { files, path, offset }).catch((thrown) => void asFailure(thrown));
  };

  async function complete(context: CompletionContext): Promise<CompletionResult | null> {
    if (!context.explicit && !context.matchBefore(TRIGGER)) return null;
    const found = await ask("complete", context.pos);
    if (!found) return null;
    const rest = found.end - context.pos;
    const options = found.candidates.map((candidate, rank) =>
      option(candidate, rank, rest, found.guard),
    );
    return { from: found.start, options, ...(!found.isPartial && { validFor: WORD }) };
  }

  async function hover(_: EditorView, offset: number): Promise<Tooltip | null> {
    const found = await ask("hover", offset);
    if (!found) return null;
    const dom = about(found.about, html("code", { class: "heading" }, found.heading));
    return { pos: found.start, end: found.end, above: true, create: () => ({ dom }) };
  }

  if (!path.endsWith(".ub")) return [];
  return [autocompletion({ override: [complete] }), hoverTooltip(hover, { hideOnChange: true })];
}

/** `rest` is how much of the word follows the cursor. It is replaced too, but plays no part in the choice. */
function option(candidate: Candidate, rank: number, rest: number, guard: Edit | null): Completion {
  const { label, detail, sort, text } = candidate;
  const apply = (view: EditorView, chosen: Completion, from: number, cursor: number): void => {
    const to = Math.min(cursor + rest, view.state.doc.length);
    if (candidate.snippet) snippet(candidate.snippet)(view, chosen, from, to);
    else {
      const selection = { anchor: from + text.length };
      view.dispatch({
        changes: { from, to, insert: text },
        selection,
        userEvent: "input.complete",
      });
    }
    if (guard) view.dispatch({ changes: { from: guard.start, to: guard.end, insert: guard.text } });
  };
  const info = () => (candidate.about ? about(candidate.about) : null);
  return { label, detail, type: ICONS[sort], sortText: `${rank}`.padStart(6, "0"), apply, info };
}

function about(markdown: string, heading?: HTMLElement): HTMLElement {
  const paragraphs = markdown.split("\n\n").filter((text) => text !== "");
  const elements = paragraphs.map((text) => html("p", {}, ...withCode(text)));
  return html("div", { class: "about", tabindex: "0" }, heading, ...elements);
}
