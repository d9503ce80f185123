// Integers have 64 bits in the engine. Those that a number would round cross as a `bigint`.

/** A string or a number of JSON. */
const SCALAR = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** As `JSON.parse`. A reviver would get such an integer only after it was rounded. */
export function parseExactly(json: string): ReturnType<typeof JSON.parse> {
  const rounded = JSON.parse(json);
  if (!/(?:^|[\s:,[])-?\d{16}/.test(json)) return rounded;
  const isLong = (token: string): boolean => /^-?\d+$/.test(token) && !Number.isSafeInteger(+token);
  const quoted = json.replace(SCALAR, (token) => (isLong(token) ? `"${token}"` : token));
  return mended(rounded, JSON.parse(quoted));
}

function mended(rounded: unknown, quoted: unknown): unknown {
  if (typeof rounded === "number" && typeof quoted === "string") return BigInt(quoted);
  if (typeof rounded !== "object" || rounded === null) return rounded;
  const [members, twins] = [rounded, quoted] as [Record<string, unknown>, Record<string, unknown>];
  for (const key of Object.keys(members)) members[key] = mended(members[key], twins[key]);
  return members;
}
