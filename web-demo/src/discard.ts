// Whatever discards work goes through one of these: a question before, or an undo after.

import { button, byId, html } from "./dom.js";

/** `verb` is on the button that agrees. A later question declines an earlier one. */
export function ask(question: string, detail: string, verb: string): Promise<boolean> {
  document.querySelector<HTMLDialogElement>("dialog.question")?.close();
  const dialog = html("dialog", { class: "question", "aria-label": question });
  dialog.append(
    html("h2", {}, question),
    html("p", { class: "muted" }, detail),
    html(
      "div",
      { class: "actions" },
      button({ class: "button", autofocus: "" }, () => dialog.close(), "Cancel"),
      button({ class: "button danger" }, () => dialog.close("yes"), verb),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}

let offers: { done: string; undo: () => void; subject: object | undefined }[] = [];

/** The offer has no time limit. Once it is taken, the one before it shows again. */
export function offerUndo(done: string, undo: () => void, subject?: object): void {
  offers.push({ done, undo, subject });
  showOffer();
}

/** For what is gone, and so has nothing to go back to. */
export function withdrawOffers(subject: object): void {
  offers = offers.filter((offer) => offer.subject !== subject);
  showOffer();
}

/** Replaces a tab's texts. If they are changed further before the undo, that can be undone in its turn. */
export function replaceWithUndo<T>(
  done: string,
  next: T,
  read: () => T,
  write: (texts: T) => void,
): void {
  const before = read();
  write(next);
  const after = JSON.stringify(read());
  offerUndo(done, () => {
    if (JSON.stringify(read()) === after) write(before);
    else replaceWithUndo("Went back to the earlier text.", before, read, write);
  });
}

function showOffer(): void {
  const offer = offers.at(-1);
  const bar = byId("undo");
  if (!offer) {
    bar.replaceChildren();
    return;
  }
  const take = (): void => {
    offers.pop();
    showOffer();
    bar.querySelector("button")?.focus();
    offer.undo();
  };
  const dismiss = (): void => {
    offers.length = 0;
    showOffer();
  };
  bar.replaceChildren(
    html("span", {}, offer.done),
    button({}, take, "Undo"),
    button({ "aria-label": "Dismiss" }, dismiss, "✕"),
  );
}
