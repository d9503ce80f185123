import type { Entry } from "gabion/engine";
import { html, note } from "../dom.js";
import { asFailure, engineWorker } from "../workers/client.js";
import { valuePairs } from "./activity.js";
import type { Workspace } from "./workspace.js";

/** Each answer fills an element of its own, so a late one cannot overwrite a newer. */
export async function showState(parent: HTMLElement, workspace: Workspace): Promise<void> {
  const view = html("div");
  parent.replaceChildren(view);
  await reporting(view, async () => {
    const snapshots = workspace.hasState
      ? await engineWorker.run("snapshots", workspace.contents)
      : [];
    if (snapshots.length === 0) {
      view.append(html("p", { class: "empty" }, "Each apply leaves a snapshot of state here."));
      return;
    }
    const options = snapshots.map(({ revision, generatedAt, isCurrent }, at) => {
      const time = new Date(generatedAt).toLocaleTimeString();
      const label = `${snapshots.length - at} · ${time} · ${revision.slice(0, 12)}${isCurrent ? " (current)" : ""}`;
      return new Option(label, revision, isCurrent, isCurrent);
    });
    const history = html("select", { "aria-label": "Snapshot" }, ...options);
    const showEntries = (): Promise<void> => {
      const list = html("div");
      history.nextSibling?.remove();
      history.after(list);
      return reporting(list, async () => {
        const entries = await engineWorker.run("state", {
          contents: workspace.contents,
          revision: history.value,
        });
        list.append(...entries.map(entryElement));
        if (entries.length === 0)
          list.append(html("p", { class: "empty" }, "This snapshot records nothing."));
      });
    };
    history.addEventListener("change", showEntries);
    view.append(history);
    await showEntries();
  });
}

function entryElement({ address, inputs, outputs }: Entry): HTMLElement {
  return html(
    "details",
    {},
    html("summary", { class: "code" }, address),
    valuePairs({ ...inputs, ...outputs }),
  );
}

async function reporting(parent: HTMLElement, work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (thrown) {
    parent.append(note("error", "Cannot read state", asFailure(thrown).message));
  }
}
