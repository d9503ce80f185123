import examples from "virtual:examples";
import { withdrawOffers } from "../discard.js";
import { toast } from "../dom.js";
import { newId, type Parts } from "../storage/database.js";
import type { Keeper, Owner } from "../storage/keeper.js";
import { type Example, Workspace } from "./workspace.js";

const PREFIX = "project/";
const EXAMPLES = new Map(examples.map((it) => [`${PREFIX}example-${it.directory}`, it]));

export interface Watcher {
  /** Whether a plan or an apply is at work on it, so that it must not be exchanged. */
  isInUse(workspace: Workspace): boolean;
  /** The list has changed, and perhaps the current project is another object. */
  onChange(): void;
}

/** The examples, and the visitor's own projects. An example is stored only once it is changed. */
export class Projects implements Owner {
  readonly all = new Map<string, Workspace>();
  currentId: string;
  readonly #keeper: Keeper;
  /** Those that have a record, or are due one. */
  readonly #kept = new WeakSet<Workspace>();
  watcher: Watcher | undefined;

  constructor(keeper: Keeper) {
    for (const id of EXAMPLES.keys()) this.#forget(id);
    this.currentId = this.#firstId;
    this.#keeper = keeper;
    keeper.register(PREFIX, this);
  }

  get current(): Workspace {
    return this.all.get(this.currentId) as Workspace;
  }

  get #firstId(): string {
    return this.all.keys().next().value as string;
  }

  exampleOf(id: string): Example | undefined {
    return EXAMPLES.get(id);
  }

  /** Whether it is an example just as the site has it. */
  isUntouched(id: string): boolean {
    const [example, workspace] = [EXAMPLES.get(id), this.all.get(id)];
    return example !== undefined && workspace?.isJust(example.files) === true;
  }

  idOf(workspace: Workspace): string | undefined {
    return [...this.all].find(([, each]) => each === workspace)?.[0];
  }

  save(workspace: Workspace): void {
    const id = this.idOf(workspace);
    this.#kept.add(workspace);
    if (id) this.#keeper.save(id);
  }

  /** Gives its id. The title gets a number if it is taken. */
  add(workspace: Workspace): string {
    const titles = new Set([...this.all.values()].map(({ title }) => title));
    const { title } = workspace;
    for (let at = 2; titles.has(workspace.title); at++) workspace.title = `${title} ${at}`;
    // The time comes first, so that stored projects sort by age.
    const id = `${PREFIX}${Date.now()}-${newId()}`;
    this.all.set(id, workspace);
    this.save(workspace);
    return id;
  }

  /** An example starts anew, and any other project goes. */
  discard(id: string): void {
    this.#end(id);
    this.#keeper.save(id);
    this.watcher?.onChange();
  }

  /** Takes in what other tabs wrote while a run was at work. */
  catchUp(): void {
    this.#keeper.catchUp();
  }

  partsOf(id: string): Parts | undefined {
    const workspace = this.all.get(id);
    return workspace && this.#kept.has(workspace) ? workspace.toParts() : undefined;
  }

  adopt(id: string, parts: Parts | undefined): boolean {
    const old = this.all.get(id);
    if (old && this.watcher?.isInUse(old)) return false;
    if (parts) {
      const workspace = Workspace.fromParts(parts);
      if (old) {
        const { openPath, graph, lineage } = old;
        lineage.latest = Object.assign(workspace, { openPath, graph, lineage });
      }
      this.all.set(id, workspace);
      this.#kept.add(workspace);
    } else this.#end(id);
    this.watcher?.onChange();
    return true;
  }

  /** Neither tab's work may win, so this one's goes on as a copy. */
  onConflict(id: string): void {
    const workspace = this.all.get(id);
    if (!workspace || !this.#kept.has(workspace)) return;
    const { title } = workspace;
    const isCurrent = id === this.currentId;
    this.#forget(id);
    workspace.title = `${title} (copy)`;
    const copy = this.add(workspace);
    if (isCurrent) this.currentId = copy;
    toast(`Another tab has changed “${title}” too, so your work here is now “${workspace.title}”.`);
    this.watcher?.onChange();
  }

  #end(id: string): void {
    const workspace = this.all.get(id);
    if (workspace) withdrawOffers(workspace.lineage);
    this.#forget(id);
  }

  #forget(id: string): void {
    const example = EXAMPLES.get(id);
    if (example) this.all.set(id, Workspace.fromExample(example));
    else this.all.delete(id);
    if (!this.all.has(this.currentId)) this.currentId = this.#firstId;
  }
}
