import type { Diagnostic } from "gabion/engine";
import { offerUndo } from "../discard.js";
import { button, byId, counted, html, onPress, setEnabled, toast } from "../dom.js";
import { Editor } from "../editor.js";
import { asFailure, engineWorker } from "../workers/client.js";
import type { Offer } from "../workers/fixes.js";
import { assistance } from "./assistance.js";
import { diagnosticItems } from "./diagnostics.js";
import { FACTORY, type Workspace } from "./workspace.js";

/** The list of files, the editor and the problems. */
export class SourcePane {
  #workspace: Workspace;
  readonly #onEdit: (workspace: Workspace) => void;
  readonly #editor = new Editor(
    byId("editor"),
    "File content",
    (text) => {
      this.#workspace.files.set(this.#workspace.openPath, text);
      this.#workspace.written.delete(this.#workspace.openPath);
      this.#onEdit(this.#workspace);
    },
    (path) => assistance(path, () => this.#workspace),
  );

  constructor(workspace: Workspace, onEdit: (workspace: Workspace) => void) {
    this.#workspace = workspace;
    this.#onEdit = onEdit;
    onPress(byId("format"), () => this.#format());
    onPress(byId("delete"), () => this.#delete());
    byId("new-file").addEventListener("submit", () => this.#create(byId("new-path")));
  }

  show(workspace: Workspace): void {
    this.#workspace = workspace;
    if (!workspace.files.has(workspace.openPath)) workspace.openPath = FACTORY;
    const path = workspace.openPath;
    const text = workspace.text(path);
    byId("path").textContent = path;
    byId("editor").hidden = text === undefined;
    byId("binary").hidden = text !== undefined;
    byId("binary").textContent =
      `${counted(workspace.files.get(path)?.length ?? 0, "byte")}, not text`;
    setEnabled(byId("format"), path.endsWith(".ub") && text !== undefined);
    setEnabled(byId("delete"), path !== FACTORY);
    this.#editor.show(path, text ?? "");
    this.showProblems();
  }

  showProblems(): void {
    const { diagnostics, mayRun } = this.#workspace;
    const found = diagnostics ?? [];
    const unchecked = mayRun ? "Problems show here as you type" : "Not checked";
    const verdict = found.length > 0 ? counted(found.length, "problem") : "No problems";
    byId("verdict").textContent = diagnostics ? verdict : unchecked;
    byId("problems").replaceChildren(...diagnosticItems(found, this.visit, this.#mend));
    this.#editor.underline(found, this.#mend);
    this.#listFiles();
  }

  readonly visit = ({ path, span }: Pick<Diagnostic, "path" | "span">): void => {
    if (path === undefined || !this.#workspace.files.has(path)) return;
    this.#open(path);
    this.#editor.goTo(span?.start);
  };

  readonly #mend = ({ path, basis, start, end, text }: Offer): void => {
    if (this.#workspace.text(path) !== basis) {
      toast("The file has changed since it was checked. Try again in a moment.");
      return;
    }
    this.#open(path);
    this.#editor.change(start, end, text);
  };

  #open(path: string): void {
    this.#workspace.openPath = path;
    this.show(this.#workspace);
  }

  #listFiles(): void {
    const { files, written, openPath, diagnostics } = this.#workspace;
    const rank = (path: string): number =>
      path === FACTORY ? 0 : written.has(path) ? 3 : path.includes("/") ? 2 : 1;
    const paths = [...files.keys()].sort((a, b) => rank(a) - rank(b) || a.localeCompare(b));
    const list = byId("files");
    const focused = list.contains(document.activeElement) && document.activeElement?.textContent;
    const buttons = paths.map((path) => {
      const isFaulty = diagnostics?.some((diagnostic) => diagnostic.path === path);
      const tone = isFaulty ? "faulty" : written.has(path) ? "written" : "";
      return button(
        { class: tone, title: path, "aria-current": `${path === openPath}` },
        () => this.#open(path),
        path,
      );
    });
    list.replaceChildren(...buttons.map((each) => html("li", {}, each)));
    buttons.find((each) => each.textContent === focused)?.focus();
  }

  #create(input: HTMLInputElement): void {
    const path = input.value.trim();
    if (!this.#workspace.isFree(path)) {
      toast("A new file needs a relative path that is not taken, such as notes/a.txt.");
      return;
    }
    input.value = "";
    this.#workspace.files.set(path, "");
    this.visit({ path });
    this.#onEdit(this.#workspace);
  }

  #delete(): void {
    const { openPath: path, files, written, lineage } = this.#workspace;
    const [content = "", isWritten] = [files.get(path), written.has(path)];
    this.#workspace.remove(path);
    this.#open(FACTORY);
    this.#onEdit(this.#workspace);
    const undo = (): void => {
      const workspace = lineage.latest;
      // Whatever has taken the path since is work too.
      let free = path;
      for (let at = 1; !workspace.isFree(free); at++) free = `restored-${at}/${path}`;
      if (free !== path) toast(`${path} is taken, so the file is back as ${free}.`);
      workspace.files.set(free, content);
      if (isWritten) workspace.written.add(free);
      if (workspace === this.#workspace) this.visit({ path: free });
      this.#onEdit(workspace);
    };
    offerUndo(`Deleted ${path}.`, undo, lineage);
  }

  async #format(): Promise<void> {
    const path = this.#workspace.openPath;
    const text = this.#workspace.text(path) ?? "";
    try {
      const formatted = await engineWorker.run("format", { text, path });
      const isStillShown = this.#workspace.openPath === path && this.#workspace.text(path) === text;
      if (isStillShown) this.#editor.replace(formatted);
    } catch (thrown) {
      toast(`Not formatted: ${asFailure(thrown).message.split("\n")[0]}`);
    }
  }
}
