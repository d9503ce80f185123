import * as marker from "gabion/marker";
import { serve } from "./serve.js";

export type MarkerJobs = typeof jobs;

/** One character, or the syntax around a key, and what it becomes. */
export interface Piece {
  readonly from: string;
  readonly to: string;
  readonly fate: "kept" | "escaped" | "refused";
}

export interface Explanation {
  readonly pieces: Piece[];
  readonly refusal?: string;
  readonly forms: [string, string][];
  readonly tags: [string, string][];
}

const jobs = {
  explain({ kind, text, estate }: { kind: string; text: string; estate: string }): Explanation {
    const isKey = kind === "key";
    const pieces = isKey ? keyPieces(text) : addressPieces(text);
    try {
      if (isKey) marker.checkKey(text);
      const address = isKey ? `aws_instance.web["${text}"]` : text;
      const written = marker.markerFor(address);
      if (!marker.isValidEstate(estate)) {
        throw new marker.MarkerError("an estate's name must match [a-z][a-z0-9-]{0,127}");
      }
      const forms: [string, string][] = isKey
        ? [
            ["Encoded", marker.encode(text)],
            ["In the address", address],
            ["Marker", written],
          ]
        : [
            ["Marker", written],
            ["Read back", marker.unescapeAddress(written) ?? ""],
          ];
      const tags = Object.entries({ "tofu-estate": estate, ...marker.splitMarker(written) });
      return { pieces, forms, tags };
    } catch (thrown) {
      if (!(thrown instanceof marker.MarkerError)) throw thrown;
      return { pieces, refusal: thrown.message, forms: [], tags: [] };
    }
  },
};

function keyPieces(key: string): Piece[] {
  return [...key].map((from) => {
    if (!marker.isValid(from)) return { from, to: "refused", fate: "refused" };
    const to = marker.escapeKey(from);
    return { from, to, fate: to === from ? "kept" : "escaped" };
  });
}

function addressPieces(address: string): Piece[] {
  return address.split(/(\["[^"]*"\]|\[\d+\])/).flatMap((part, at): Piece[] => {
    if (at % 2 === 0) return part ? [{ from: part, to: part, fate: "kept" }] : [];
    const width = part.startsWith('["') ? 2 : 1;
    return [
      { from: part.slice(0, width), to: ":", fate: "escaped" },
      ...keyPieces(part.slice(width, -width)),
      { from: part.slice(-width), to: "", fate: "escaped" },
    ];
  });
}

serve(jobs);
