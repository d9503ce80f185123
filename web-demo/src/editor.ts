import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, indentService } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { EditorState, type Extension } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import type { Position } from "gabion/engine";
import { highlighting } from "./syntax.js";
import type { Offer, Problem } from "./workers/fixes.js";

/** Tab is left to move the focus, and Mod-Enter to plan. */
const keys = [...defaultKeymap.filter(({ key }) => key !== "Mod-Enter"), ...historyKeymap];

/** CodeMirror would turn every line ending into LF. With this a CR stays in the text, and shows. */
const keepingReturns = [EditorState.lineSeparator.of("\n"), highlightSpecialChars()];

/** A new line is indented like the one before it, and deeper after an opening bracket. */
const indentation = indentService.of((context, position) => {
  const above = context.lineAt(position, -1).text;
  const opens = /[{[(]\s*$/.test(above) && !/^\s*[}\])]/.test(context.textAfterPos(position));
  return context.lineIndent(position, -1) + (opens ? context.unit : 0);
});

/** Shows one file at a time. Without `onEdit` it is read-only. `extend` adds to a file's extensions. */
export class Editor {
  readonly #view: EditorView;
  readonly #label: string;
  readonly #onEdit: ((text: string) => void) | undefined;
  readonly #extend: ((path: string) => Extension) | undefined;
  /** Files that were shown before keep their cursor and their undo history. */
  readonly #earlier = new Map<string, EditorState>();
  #path = "";

  constructor(
    parent: HTMLElement,
    label: string,
    onEdit?: (text: string) => void,
    extend?: (path: string) => Extension,
  ) {
    this.#extend = extend;
    this.#view = new EditorView({ parent });
    this.#label = label;
    this.#onEdit = onEdit;
  }

  show(path: string, text: string): void {
    this.#earlier.set(this.#path, this.#view.state);
    const earlier = this.#earlier.get(path);
    const state = earlier?.doc.toString() === text ? earlier : this.#newState(path, text);
    this.#path = path;
    if (state !== this.#view.state) this.#view.setState(state);
  }

  /** An edit like the user's own, which can be undone. */
  replace(text: string): void {
    const { doc, selection } = this.#view.state;
    if (doc.toString() === text) return;
    this.#view.dispatch({
      changes: { from: 0, to: doc.length, insert: text },
      selection: { anchor: Math.min(selection.main.head, text.length) },
    });
  }

  /** The same for a part of the text. */
  change(from: number, to: number, insert: string): void {
    const selection = { anchor: from + insert.length };
    this.#view.dispatch({ changes: { from, to, insert }, selection, scrollIntoView: true });
    this.#view.focus();
  }

  underline(problems: readonly Problem[], mend?: (fix: Offer) => void): void {
    const marks = problems.flatMap(({ path, span, severity, message, fixes = [] }) => {
      if (path !== this.#path || !span) return [];
      const actions = fixes.map((fix) => ({
        name: fix.title.replaceAll("`", ""),
        apply: () => mend?.(fix),
      }));
      return {
        from: this.#offset(span.start),
        to: this.#offset(span.end),
        severity,
        message,
        actions,
      };
    });
    this.#view.dispatch(setDiagnostics(this.#view.state, marks));
  }

  goTo(position: Position | undefined): void {
    const anchor = position ? this.#offset(position) : 0;
    this.#view.dispatch({ selection: { anchor }, scrollIntoView: true });
    this.#view.focus();
  }

  /** The engine counts code points, and CodeMirror counts UTF-16 units. */
  #offset({ line, column }: Position): number {
    const { doc } = this.#view.state;
    if (line > doc.lines) return doc.length;
    const { from, text } = doc.line(line);
    return from + [...text].slice(0, column - 1).join("").length;
  }

  #newState(path: string, doc: string): EditorState {
    const extensions = [
      lineNumbers(),
      history(),
      bracketMatching(),
      indentation,
      keymap.of(keys),
      highlighting(path),
      doc.includes("\r") ? keepingReturns : [],
      this.#extend?.(path) ?? [],
      EditorState.readOnly.of(!this.#onEdit),
      EditorView.contentAttributes.of({ "aria-label": this.#label, tabindex: "0" }),
      EditorView.updateListener.of(({ docChanged, state }) => {
        if (docChanged) this.#onEdit?.(state.doc.toString());
      }),
    ];
    return EditorState.create({ doc, extensions });
  }
}
