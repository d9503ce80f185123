// Joins the tabs to the header. No worker starts until a tab has work for it.

import { byId, onPress, setEnabled, toast } from "./dom.js";
import { catchDrops } from "./drops.js";
import { FactoryTab } from "./factory/tab.js";
import { MarkersTab } from "./markers.js";
import { isKnownEntry, notePlace, recallPlace } from "./place.js";
import { ProviderTab } from "./provider/tab.js";
import { SelectTab } from "./select.js";
import { fromFragment, isLink, type Shareable, toFragment } from "./share.js";
import { Keeper } from "./storage/keeper.js";
import { showStanding } from "./storage/standing.js";
import { Tabs } from "./tabs.js";
import { offerTheme } from "./theme.js";
import { onBusyChange, stopAll } from "./workers/client.js";

/** While it is true, the address may hold a link that has not been opened yet. */
let isArriving = true;

offerTheme(byId("theme"));
const keeper = new Keeper(showStanding, settle);
await keeper.load();

const factory = new FactoryTab(keeper, settle);
const provider = new ProviderTab(keeper, (component) => {
  tabs.show("factory");
  factory.importProvider(component);
});
const panels = new Map<string, Shareable>([
  ["factory", factory],
  ["markers", new MarkersTab(keeper)],
  ["select", new SelectTab(keeper)],
  ["provider", provider],
]);
const tabs = new Tabs(byId("tabs"), (tab) => {
  panels.get(tab)?.refresh?.();
  settle();
});

catchDrops((file) => {
  if (tabs.current !== "provider" && !file.name.endsWith(".wasm")) {
    toast("Only a provider's .wasm file can be dropped here.");
    return;
  }
  provider.take(file);
  tabs.show("provider");
});
onPress(byId("stop"), stopAll);
onBusyChange((isBusy) => setEnabled(byId("stop"), isBusy));
onPress(byId("share"), share);
addEventListener("submit", (event) => event.preventDefault());
addEventListener("popstate", arrive);
await arrive();
document.body.inert = false;

function settle(fragment?: string): void {
  if (!isArriving) notePlace({ tab: tabs.current, project: factory.projectId }, fragment);
}

async function arrive(): Promise<void> {
  const link = !isKnownEntry() && isLink(location.hash) ? location.hash : undefined;
  const { tab, project } = recallPlace();
  isArriving = true;
  if (tab && panels.has(tab)) tabs.show(tab);
  if (project) await factory.openProject(project);
  if (link) await openLink(link);
  isArriving = false;
  settle();
}

async function openLink(fragment: string): Promise<void> {
  try {
    const { tab, texts } = await fromFragment(fragment);
    const panel = panels.get(tab);
    if (!panel) throw new Error("it names no tab");
    const reveal = (): void => {
      tabs.show(tab);
      document.body.inert = false;
    };
    await panel.restore(texts, reveal);
    reveal();
  } catch {
    toast("This link is damaged or too large, so it was not opened.");
  }
}

async function share(): Promise<void> {
  const panel = panels.get(tabs.current);
  if (!panel) return;
  let link: URL;
  try {
    const fragment = await toFragment({ tab: tabs.current, texts: panel.save() });
    settle(fragment);
    link = new URL(fragment, location.href);
  } catch {
    return toast("There is too much text for a link.");
  }
  try {
    await navigator.clipboard.writeText(link.href);
    toast(`Link copied. ${panel.linkHolds}`);
  } catch {
    toast(`The link is in the address bar. ${panel.linkHolds}`);
  }
}
