// The browser's own storage. A record is a map of parts, so a keystroke rewrites only one file.

import { type DBSchema, type IDBPDatabase, type IDBPTransaction, openDB } from "idb";

export type Parts = ReadonlyMap<string, string | Uint8Array>;

export interface Stored {
  /** Every write makes a new one, so a writer can tell that another tab came first. */
  readonly revision: string;
  readonly parts: Parts;
}

interface Schema extends DBSchema {
  revisions: { key: string; value: string };
  parts: { key: [id: string, name: string]; value: string | Uint8Array };
}

const STORES = ["revisions", "parts"] as const;
/** Some browsers never answer, and the page must open all the same. */
const PATIENCE_MS = 10_000;

let opened: Promise<IDBPDatabase<Schema>> | undefined;

function database(): Promise<IDBPDatabase<Schema>> {
  opened ??= new Promise((resolve, reject) => {
    setTimeout(reject, PATIENCE_MS, new Error("the storage does not answer"));
    openDB<Schema>("gabion-playground", 1, {
      upgrade(made) {
        for (const name of STORES) made.createObjectStore(name);
      },
    }).then(resolve, reject);
  });
  return opened;
}

export function newId(): string {
  return crypto.getRandomValues(new BigUint64Array(1)).join("");
}

export async function readAll(): Promise<Map<string, Stored>> {
  const records = new Map<string, Stored>();
  for (const id of await (await database()).getAllKeys("revisions")) {
    const stored = await read(id);
    if (stored) records.set(id, stored);
  }
  return records;
}

export async function read(id: string): Promise<Stored | undefined> {
  const transaction = (await database()).transaction(STORES);
  const [revision, keys, values] = await Promise.all([
    transaction.objectStore("revisions").get(id),
    transaction.objectStore("parts").getAllKeys(partsOf(id)),
    transaction.objectStore("parts").getAll(partsOf(id)),
    transaction.done,
  ]);
  if (revision === undefined) return undefined;
  return { revision, parts: new Map(keys.map(([, name], at) => [name, values[at] ?? ""])) };
}

/**
 * Writes how `next` differs from `base`, all or nothing. Without `next` it removes the record. If the
 * record is no longer `base`, it gives `false` and writes nothing, unless it may merge.
 */
export async function write(
  id: string,
  base: Stored | undefined,
  next: Stored | undefined,
  mayMerge: boolean,
): Promise<boolean> {
  const transaction = (await database()).transaction(STORES, "readwrite");
  const attempt = async (): Promise<boolean> => {
    const revision = await transaction.objectStore("revisions").get(id);
    if (revision !== base?.revision && !mayMerge) return false;
    await Promise.all(requests(transaction, id, revision ? base?.parts : undefined, next));
    return true;
  };
  const [isWritten] = await Promise.all([attempt(), transaction.done]);
  return isWritten;
}

function* requests(
  transaction: IDBPTransaction<Schema, typeof STORES, "readwrite">,
  id: string,
  before: Parts | undefined,
  next: Stored | undefined,
): Generator<Promise<unknown>> {
  const [revisions, parts] = [
    transaction.objectStore("revisions"),
    transaction.objectStore("parts"),
  ];
  if (!next) return yield* [revisions.delete(id), parts.delete(partsOf(id))];
  yield revisions.put(next.revision, id);
  for (const name of before?.keys() ?? []) {
    if (!next.parts.has(name)) yield parts.delete([id, name]);
  }
  for (const [name, value] of next.parts) {
    if (before?.get(name) !== value) yield parts.put(value, [id, name]);
  }
}

/** An array sorts after every string. */
function partsOf(id: string): IDBKeyRange {
  return IDBKeyRange.bound([id], [id, []]);
}
