import { strToU8, zipSync } from "fflate";
import { html } from "../dom.js";
import type { Workspace } from "./workspace.js";

/** The browser reads the file after the click has returned, and does not tell when it is done. */
const URL_LIFE_MS = 60_000;

/** A zip of the sources. State stays behind, with the written files that it describes. */
export function download({ title, sources }: Workspace): void {
  const name =
    title
      .toLowerCase()
      .match(/[a-z0-9]+/g)
      ?.join("-") ?? "project";
  const entries = [...sources].map(([path, content]) => [
    `${name}/${path}`,
    typeof content === "string" ? strToU8(content) : content,
  ]);
  const zip = zipSync(Object.fromEntries(entries)) as Uint8Array<ArrayBuffer>;
  const href = URL.createObjectURL(new Blob([zip], { type: "application/zip" }));
  html("a", { href, download: `${name}.zip` }).click();
  setTimeout(() => URL.revokeObjectURL(href), URL_LIFE_MS);
}
