import type { Entry, Snapshot } from "gabion/engine";
import { html, note } from "../dom.js";
import { asFailure, engineWorker } from "../workers/client.js";
import { diagnosticItems, type Visit } from "./diagnostics.js";
import type { Workspace } from "./workspace.js";

/** Each answer fills an element of its own, so a late one cannot overwrite a newer. */
export async function showState(
  parent: HTMLElement,
  workspace: Workspace,
  visit: Visit,
): Promise<void> {
  const view = html("div");
  parent.replaceChildren(view);
  const { contents } = workspace;
  if (!workspace.hasState) {
    view.append(empty("Each apply leaves a snapshot of state here."));
    return;
  }
  await reporting(view, visit, async () => {
    const snapshots = await engineWorker.run("snapshots", contents);
    // An apply that was stopped has left its steps in the journal, and in no snapshot yet.
    const options = [new Option("Now", ""), ...snapshots.map(snapshotOption)];
    const history = html("select", { "aria-label": "Snapshot" }, ...options);
    const showEntries = (): Promise<void> => {
      const list = html("div");
      history.nextSibling?.remove();
      history.after(list);
      return reporting(list, visit, async () => {
        const revision = history.value || undefined;
        const entries = await engineWorker.run("state", { contents, revision });
        list.append(...entries.map(entryElement));
        if (entries.length === 0) list.append(empty("This stack's state records nothing."));
      });
    };
    history.addEventListener("change", showEntries);
    view.append(history);
    await showEntries();
  });
}

function snapshotOption({ revision, generatedAt }: Snapshot, at: number, all: Snapshot[]): Node {
  const time = new Date(generatedAt).toLocaleString();
  return new Option(`${all.length - at} · ${time} · ${revision.slice(0, 12)}`, revision);
}

/** The text's first line is the address. */
function entryElement({ address, text }: Entry): HTMLElement {
  const body = html("pre", {}, text.slice(text.indexOf("\n") + 1));
  return html("details", {}, html("summary", { class: "code" }, address), body);
}

function empty(text: string): HTMLElement {
  return html("p", { class: "empty" }, text);
}

async function reporting(
  parent: HTMLElement,
  visit: Visit,
  work: () => Promise<void>,
): Promise<void> {
  try {
    await work();
  } catch (thrown) {
    const items = diagnosticItems(asFailure(thrown).diagnostics, visit);
    parent.append(
      note("error", "Cannot read state"),
      html("ul", { class: "diagnostics" }, ...items),
    );
  }
}
