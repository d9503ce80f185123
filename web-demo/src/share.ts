// A share link holds one tab's text in its fragment, which no server sees: JSON, deflated, in base64url.

export type Texts = Record<string, string>;

export interface Shared {
  readonly tab: string;
  readonly texts: Texts;
}

/** A tab, whose text can go in a link. */
export interface Shareable {
  /** A sentence on what a link to it holds. */
  readonly linkHolds: string;
  /** It has come into view. */
  refresh?(): void;
  save(): Texts;
  /** `reveal` shows the tab early, for a question about what it holds. */
  restore(texts: Texts, reveal: () => void): void | Promise<void>;
}

const PREFIX = "#share=";
/** A short link can inflate to far more than a page can show. */
const MOST_BYTES = 1 << 20;

export async function toFragment(shared: Shared): Promise<string> {
  const json = new Blob([JSON.stringify(shared)]);
  if (json.size > MOST_BYTES) throw new Error("it holds more than 1 MiB");
  const bytes = await pipe(json, new CompressionStream("deflate-raw"));
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return PREFIX + base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

export function isLink(fragment: string): boolean {
  return fragment.startsWith(PREFIX);
}

/** Throws for a damaged link. */
export async function fromFragment(fragment: string): Promise<Shared> {
  const base64 = fragment.slice(PREFIX.length).replaceAll("-", "+").replaceAll("_", "/");
  const deflated = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const bytes = await pipe(new Blob([deflated]), new DecompressionStream("deflate-raw"));
  const { tab, texts } = JSON.parse(new TextDecoder().decode(bytes));
  const isText = (value: unknown): boolean => typeof value === "string" && value.isWellFormed();
  if (![tab, ...Object.values(texts)].every(isText)) throw new Error("it holds more than text");
  return { tab, texts };
}

async function pipe(source: Blob, through: GenericTransformStream): Promise<Uint8Array> {
  const reader = source.stream().pipeThrough<Uint8Array<ArrayBuffer>>(through).getReader();
  const chunks = [];
  let size = 0;
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    size += next.value.length;
    if (size > MOST_BYTES) throw new Error("it holds more than 1 MiB");
    chunks.push(next.value);
  }
  return new Uint8Array(await new Blob(chunks).arrayBuffer());
}
