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
  /** Why the estate has no tag. The marker does not depend on it. */
  readonly estateRefusal?: string | undefined;
  readonly forms: [string, string][];
  readonly tags: [string, string][];
}

const NO_RESOURCE = "Nothing: the marker does not name a resource";

const jobs = {
  explain({ kind, text, estate }: { kind: string; text: string; estate: string }): Explanation {
    const isKey = kind === "key";
    let pieces = isKey ? keyPieces(text) : addressPieces(text);
    try {
      if (isKey) marker.checkKey(text);
      const address = isKey ? `aws_instance.web["${text}"]` : marker.tofuAddress(text);
      if (!isKey) pieces = addressPieces(address);
      const written = marker.markerFor(address);
      const forms: Explanation["forms"] = [];
      if (isKey) forms.push(["Encoded", marker.encode(text)], ["In the address", address]);
      else if (address !== text) forms.push(["In OpenTofu's syntax", address]);
      forms.push(["Marker", written]);
      if (!isKey) forms.push(["Read back", marker.unescapeAddress(written) ?? NO_RESOURCE]);
      const estateRefusal = estate === "" ? undefined : refusalOfEstate(estate);
      const owner = estate === "" || estateRefusal ? {} : { "tofu-estate": estate };
      const tags = Object.entries({ ...owner, ...marker.splitMarker(written) });
      return { pieces, estateRefusal, forms, tags };
    } catch (thrown) {
      return { pieces, refusal: reason(thrown), forms: [], tags: [] };
    }
  },
};

function refusalOfEstate(estate: string): string | undefined {
  try {
    marker.checkEstate(estate);
    return undefined;
  } catch (thrown) {
    return reason(thrown);
  }
}

function reason(thrown: unknown): string {
  if (thrown instanceof marker.MarkerError) return thrown.message;
  throw thrown;
}

function keyPieces(key: string): Piece[] {
  return [...key].map((from) => {
    if (!marker.isValid(from)) return { from, to: "refused", fate: "refused" };
    const to = marker.escapeKey(from);
    return { from, to, fate: to === from ? "kept" : "escaped" };
  });
}

function addressPieces(address: string): Piece[] {
  return address.split(/(\["[^"]*"\]|\['[^']*'\]|\[\d+\])/).flatMap((part, at): Piece[] => {
    if (at % 2 === 0) return part ? [{ from: part, to: part, fate: "kept" }] : [];
    const width = /^\[\d/.test(part) ? 1 : 2;
    return [
      { from: part.slice(0, width), to: ":", fate: "escaped" },
      ...keyPieces(part.slice(width, -width)),
      { from: part.slice(-width), to: "", fate: "escaped" },
    ];
  });
}

serve(jobs);
