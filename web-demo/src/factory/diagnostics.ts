import type { Diagnostic } from "gabion/engine";
import { button, html, withCode } from "../dom.js";
import { hintHere } from "../wording.js";
import type { Offer, Problem } from "../workers/fixes.js";

export type Visit = (diagnostic: Diagnostic) => void;

export function diagnosticItems(
  diagnostics: readonly Problem[],
  visit: Visit,
  mend?: (fix: Offer) => void,
): HTMLElement[] {
  return diagnostics.map((diagnostic) => {
    const { severity, code, message, hint, address, path, span, fixes = [] } = diagnostic;
    const place = span ? `${path}:${span.start.line}:${span.start.column}` : path;
    const heading = html(
      "p",
      { class: "heading" },
      html("b", { class: "severity" }, severity),
      path && button({ class: "place" }, () => visit(diagnostic), place),
      address && html("span", { class: "address" }, address),
      html("span", { class: "id muted" }, code),
    );
    return html(
      "li",
      { class: severity },
      heading,
      html("p", { class: "message" }, message),
      hint && html("p", { class: "hint muted" }, hintHere(hint)),
      mend &&
        fixes.length > 0 &&
        html(
          "p",
          { class: "fixes" },
          ...fixes.map((fix) =>
            button({}, () => mend(fix), html("span", {}, ...withCode(fix.title))),
          ),
        ),
    );
  });
}
