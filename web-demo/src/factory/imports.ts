export interface Import {
  readonly alias: string;
  readonly path: string;
  /** The factory's text with the import, unless it has no place for one. */
  readonly factory: string | undefined;
}

/** A component of the same name has the same path, so that a new build replaces the old. */
export function importOf(factory: string, name: string): Import {
  const stem = stemOf(name);
  const path = `providers/${stem}.wasm`;
  const known = factory.match(new RegExp(`^[^#\\n]*?([\\w-]+):\\s*'\\./${path}'`, "m"))?.[1];
  if (known) return { alias: known, path, factory };
  // Any key counts as taken, which is safe without parsing the text.
  const isTaken = (alias: string): boolean =>
    new RegExp(`(?<![\\w-])${alias}'?\\s*:`).test(factory);
  let alias = stem;
  for (let at = 2; isTaken(alias); at++) alias = `${stem}-${at}`;
  return { alias, path, factory: withEntry(factory, `${alias}: './${path}'`) };
}

/** A provider names itself, so its name is cut down to what an alias and a path can hold. */
function stemOf(name: string): string {
  return (
    name
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, "-")
      .replace(/^[^a-z]+|-$/g, "") || "provider"
  );
}

function withEntry(factory: string, entry: string): string | undefined {
  const places: [RegExp, string][] = [
    [/^[^#\n]*\bimports:\s*\{(?=[ \t]*\n)/m, `\n    ${entry}`],
    [/^[^#\n]*\bimports:\s*\{/m, ` ${entry},`],
    [/^\s*factory:\s*\{/m, `\n  imports: { ${entry} }\n`],
  ];
  const place = places.find(([pattern]) => pattern.test(factory));
  return place && factory.replace(place[0], (opening) => opening + place[1]);
}
