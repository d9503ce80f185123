import { newId, type Parts, read, readAll, type Stored, write } from "./database.js";

export type Standing = "saved" | "saving" | "full" | "refused";

/** Whoever has the records whose ids start alike. */
export interface Owner {
  /** What to store now. Nothing removes the record. */
  partsOf(id: string): Parts | undefined;
  /** Takes in another tab's write or removal, and tells whether it could. */
  adopt(id: string, parts: Parts | undefined): boolean;
  /** Another tab wrote first, so nothing was written. Without this, the changed parts are merged. */
  onConflict?(id: string): void;
}

/** Stores each change at once, and keeps the browser's tabs in step. */
export class Keeper {
  readonly #stored = new Map<string, Stored>();
  readonly #owners = new Map<string, Owner>();
  /** The records that have changed since their last write began, or whose write has failed. */
  readonly #unsaved = new Set<string>();
  /** The records that another tab has written, and their owner could not take in. */
  readonly #behind = new Set<string>();
  readonly #tabs = new BroadcastChannel("gabion-playground");
  readonly #onStanding: (standing: Standing) => void;
  readonly #onChange: () => void;
  /** Reads and writes take turns, so a read never brings back what a write has replaced. */
  #turn: Promise<void> = Promise.resolve();
  #writesDue = 0;
  #fault: Standing | undefined;

  constructor(onStanding: (standing: Standing) => void, onChange: () => void) {
    this.#onStanding = onStanding;
    this.#onChange = onChange;
    this.#tabs.onmessage = ({ data }) => this.#enqueue(() => this.#pull(data));
    addEventListener("beforeunload", (event) => {
      if (this.#writesDue > 0 || this.#unsaved.size > 0) event.preventDefault();
    });
  }

  async load(): Promise<void> {
    try {
      for (const [id, stored] of await readAll()) this.#stored.set(id, stored);
    } catch {
      this.#fault = "refused";
      this.#onStanding(this.#fault);
    }
  }

  /** The owner adopts what is stored already. */
  register(prefix: string, owner: Owner): void {
    this.#owners.set(prefix, owner);
    for (const [id, { parts }] of this.#stored) if (id.startsWith(prefix)) owner.adopt(id, parts);
  }

  /** It also tries again whatever could not be written before. */
  save(id: string): void {
    this.#unsaved.add(id);
    this.#onChange();
    // A write that has not begun will take this change along.
    if (this.#writesDue > 1) return;
    this.#writesDue += 1;
    this.#onStanding(this.#fault ?? "saving");
    this.#enqueue(async () => {
      let fault: Standing | undefined;
      for (const each of [...this.#unsaved]) fault = (await this.#push(each)) ?? fault;
      this.#fault = fault;
      this.#writesDue -= 1;
      this.#onStanding(fault ?? (this.#writesDue > 0 ? "saving" : "saved"));
    });
  }

  catchUp(): void {
    for (const id of this.#behind) this.#enqueue(() => this.#pull(id));
    this.#behind.clear();
  }

  #enqueue(work: () => Promise<void>): void {
    this.#turn = this.#turn.then(work).catch(reportError);
  }

  #owner(id: string): Owner | undefined {
    return [...this.#owners].find(([prefix]) => id.startsWith(prefix))?.[1];
  }

  /** Gives the fault, if there is one. */
  async #push(id: string): Promise<Standing | undefined> {
    const owner = this.#owner(id);
    const parts = owner?.partsOf(id);
    const next = parts && { revision: newId(), parts };
    this.#unsaved.delete(id);
    let isWritten: boolean;
    try {
      isWritten = await write(id, this.#stored.get(id), next, !owner?.onConflict);
    } catch (thrown) {
      this.#unsaved.add(id);
      return (thrown as Error | null)?.name === "QuotaExceededError" ? "full" : "refused";
    }
    if (isWritten) {
      this.#note(id, next);
      this.#tabs.postMessage(id);
    } else {
      this.#unsaved.delete(id);
      owner?.onConflict?.(id);
      await this.#pull(id);
    }
    return undefined;
  }

  /** What is not taken in now shows as a conflict at the next write. */
  async #pull(id: string): Promise<void> {
    const stored = await read(id).catch(() => "unreadable" as const);
    if (stored === "unreadable" || this.#unsaved.has(id)) return;
    if (stored?.revision === this.#stored.get(id)?.revision) return;
    if (this.#owner(id)?.adopt(id, stored?.parts)) this.#note(id, stored);
    else this.#behind.add(id);
  }

  #note(id: string, stored: Stored | undefined): void {
    if (stored) this.#stored.set(id, stored);
    else this.#stored.delete(id);
  }
}
