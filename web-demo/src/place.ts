// Where the visitor is. Each entry of the history has its own, so Back, a reload and a second tab
// all find the right project.

import { prefer, preference } from "./storage/preferences.js";

export interface Place {
  readonly tab: string | undefined;
  readonly project: string | undefined;
}

/** Whether the page has been at this entry before, and so has dealt with any link in it. */
export function isKnownEntry(): boolean {
  return history.state !== null;
}

export function recallPlace(): Place {
  return history.state ?? { tab: undefined, project: preference("project") };
}

/** It drops any link from the address, unless it is given one: an old link would pass for the work. */
export function notePlace(place: Place, fragment = ""): void {
  const noted: Place | null = history.state;
  if (noted?.tab === place.tab && noted?.project === place.project && location.hash === fragment) {
    return;
  }
  history.replaceState(place, "", location.pathname + location.search + fragment);
  if (place.project) prefer("project", place.project);
}
