import { apply, type Decision, plan } from "gabion/engine";
import { evaluate, type KclError } from "gabion/kcl";
import { encode, invalidChar, parseSlot } from "gabion/marker";
import { type Format, formats, render, select, type Value } from "gabion/select";

export const value: Value = select(new Uint8Array(), ["a"], { input: "yaml" }).value;
export const known: readonly Format[] = formats;
export const slot: number | undefined = parseSlot("1");
export const evaluated: Value = evaluate({ files: {}, entry: "a.k", options: { a: [1] } }).value;
export const line = (error: KclError): number | undefined => error.problems[0].line;

export const decisions: Decision[] = [];
for await (const event of apply(await plan({ files: new Map() }))) decisions.push(event.decision);

// @ts-expect-error The files are a map, which apply changes.
plan({ files: {} });
// @ts-expect-error A request names its entry.
evaluate({ files: {} });
// @ts-expect-error A key is a string.
encode(1);
// @ts-expect-error A valid key has no invalid character.
export const character: string = invalidChar("a");
// @ts-expect-error There is no such format.
render(select("1"), "toml");
// @ts-expect-error The value must be narrowed first.
export const text: string = select("1").value;
