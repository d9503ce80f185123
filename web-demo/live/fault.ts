import { html } from "../src/dom.js";
import type { Fault } from "./frames.js";

export function faultElement({ address, code, message, hint }: Fault): HTMLElement {
  return html(
    "div",
    { class: "fault" },
    html("code", {}, address ? `${code} in ${address}` : code),
    html("p", {}, message),
    hint ? html("p", { class: "muted" }, hint) : undefined,
  );
}
