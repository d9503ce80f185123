/** A provider names itself, so its name is cut down to what an alias and a path can hold. */
export function aliasFor(name: string): string {
  return (
    name
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, "-")
      .replace(/^[^a-z]+|-$/g, "") || "provider"
  );
}

/** Gives nothing if the text has no place for an import. */
export function withImport(factory: string, alias: string, path: string): string | undefined {
  if (factory.includes(`'./${path}'`)) return factory;
  const entry = `${alias}: './${path}'`;
  const places: [RegExp, string][] = [
    [/^[^#\n]*\bimports:\s*\{(?=[ \t]*\n)/m, `\n    ${entry}`],
    [/^[^#\n]*\bimports:\s*\{/m, ` ${entry},`],
    [/^\s*factory:\s*\{/m, `\n  imports: { ${entry} }\n`],
  ];
  const place = places.find(([pattern]) => pattern.test(factory));
  return place && factory.replace(place[0], (opening) => opening + place[1]);
}
