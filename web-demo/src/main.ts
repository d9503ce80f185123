// Joins the tabs to the header. No worker starts until a tab has work for it.

import { byId, onPress, setEnabled, toast } from "./dom.js";
import { FactoryTab } from "./factory/tab.js";
import { MarkersTab } from "./markers.js";
import { offerProviders } from "./provider.js";
import { SelectTab } from "./select.js";
import { fromFragment, type Shareable, toFragment } from "./share.js";
import { Tabs } from "./tabs.js";
import { offerTheme } from "./theme.js";
import { onBusyChange, stopAll } from "./workers/client.js";

const factory = new FactoryTab();
const markers = new MarkersTab();
const select = new SelectTab();
const shareables = new Map<string, Shareable>(Object.entries({ factory, markers, select }));

const tabs = new Tabs(byId("tabs"), (tab) => {
  setEnabled(byId("share"), shareables.has(tab));
  if (tab === "markers") markers.refresh();
  if (tab === "select") select.refresh();
});

offerProviders((name, component) => {
  tabs.show("factory");
  factory.importProvider(name, component);
});
offerTheme(byId("theme"));
onPress(byId("stop"), stopAll);
onBusyChange((isBusy) => setEnabled(byId("stop"), isBusy));
onPress(byId("share"), share);
addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", openLink);
openLink();

async function share(): Promise<void> {
  const texts = shareables.get(tabs.current)?.save() ?? {};
  try {
    history.replaceState(null, "", await toFragment({ tab: tabs.current, texts }));
  } catch {
    return toast("There is too much text for a link.");
  }
  const holds = "It holds this tab's text, secrets included, but no state or component.";
  try {
    await navigator.clipboard.writeText(location.href);
    toast(`Link copied. ${holds}`);
  } catch {
    toast(`The link is in the address bar. ${holds}`);
  }
}

async function openLink(): Promise<void> {
  try {
    const shared = await fromFragment(location.hash);
    if (!shared) return;
    const tab = shareables.get(shared.tab);
    if (!tab) throw new Error("it names no tab");
    tab.restore(shared.texts);
    tabs.show(shared.tab);
  } catch {
    toast("This link is damaged or too large, so it was not opened.");
  }
}
