import * as wasm from "../generated/engine/bindings.js";
import {
  checkedJson,
  checkedMembers,
  checkedPath,
  checkedRecord,
  checkedString,
  checkedStrings,
  embeddedModule,
  kindOf,
  wrongType,
} from "./boundary.js";
import { compile } from "./engine/compile.js";
import { Instances } from "./engine/component.js";
import { attributesOf, Disk, giveAttributes } from "./engine/disk.js";
import { parseExactly } from "./engine/integers.js";
import { Run, restart } from "./engine/run.js";
import { MemoryStore } from "./engine/stores.js";

wasm.initSync({ module: embeddedModule() });

/**
 * A value as `JSON.parse` gives it, but an integer beyond 2^53 is a `bigint`. A secret is `"<sensitive>"`,
 * and an unknown is `null`.
 */
export type Value = null | boolean | number | bigint | string | Value[] | { [key: string]: Value };
export type Values = Readonly<Record<string, Value>>;

/** A project's files, by paths such as `out/a.txt`. Providers read and write this very map. */
export type Files = Map<string, string | Uint8Array>;

/** What providers have done to files that a map cannot hold. It is plain data. */
export interface Attributes {
  /** Those that providers made, which may be empty. */
  readonly directories: readonly string[];
  readonly modes: readonly (readonly [path: string, mode: number])[];
}

export interface Project {
  readonly files: Files;
  /** The path of the stack file. By default it is the only one beside `factory.ub`. */
  readonly stack?: string | undefined;
  /** Inputs over those of the stack file. */
  readonly inputs?: Readonly<Record<string, Value | undefined>> | undefined;
  /** Where state is kept. By default it is in memory, for as long as `files` lives. */
  readonly store?: Store | Stores | undefined;
  /** What `key-file` or `env-key` encrypts the state in `store` with: the base64 of 32 bytes, as in a key file. */
  readonly key?: string | undefined;
  /**
   * Where the states of the stack file's links are, by the links' names. One that is left out must
   * be a stack of this project, in the same `Stores` or in the memory of the same `files`.
   */
  readonly upstream?: Readonly<Record<string, LinkedProject>> | undefined;
  /** Needed only for components other than `gabion:std`. */
  readonly transpiler?: LoadTranspiler | undefined;
  /** Hears what providers log, with secrets masked. */
  readonly onLog?: ((log: Log) => void) | undefined;
}

/** The project that a linked stack was applied with, or as much of it as holds its state. */
export type LinkedProject = Partial<Project>;

/**
 * The objects of one stack. A key is `NAME` or `DIRECTORY/NAME`, of lower-case letters and digits. A
 * write must be atomic, and durable once it has settled.
 */
export interface Store {
  get(key: string): Eventually<Uint8Array | undefined>;
  /** Gives `false`, and changes nothing, if the key is taken. */
  putIfAbsent(key: string, bytes: Uint8Array): Eventually<boolean>;
  /** Gives `false`, and changes nothing, unless the key holds exactly `expected`. */
  compareAndSwap(key: string, expected: Uint8Array, bytes: Uint8Array): Eventually<boolean>;
  /** The names in a directory, without the directory and in any order. */
  list(directory: string): Eventually<readonly string[]>;
  /** An absent key is no error. */
  delete(keys: readonly string[]): Eventually<void>;
}

/** Gives the store of any stack, by its `FACTORY/STACK`. The lock belongs to the object that it gives. */
export type Stores = (stack: string) => Store;

export type Eventually<T> = T | PromiseLike<T>;

/** Write `() => import("@bytecodealliance/jco-transpile/component")`, of version 0.24. */
export type LoadTranspiler = () => PromiseLike<Transpiler>;

export interface Transpiler {
  readonly $init: PromiseLike<void>;
  generate(
    component: Uint8Array,
    options: { name: string },
  ): { files: [string, Uint8Array][]; imports: string[]; exports: [string, string][] };
}

export interface Log {
  readonly library: string;
  readonly address: string | undefined;
  readonly text: string;
}

export interface Diagnostic {
  /** Stable, such as `gabion.stack.grants`. */
  readonly code: string;
  readonly severity: "error" | "warning";
  readonly message: string;
  readonly hint?: string;
  readonly address?: string;
  readonly path?: string;
  readonly span?: Span;
  readonly label?: string;
  readonly related?: readonly { message: string; path: string; span: Span }[];
}

export interface Span {
  readonly start: Position;
  readonly end: Position;
}

/** Lines and columns count from 1, and columns count characters. `offset` counts bytes of UTF-8. */
export interface Position {
  readonly line: number;
  readonly column: number;
  readonly offset: number;
}

export interface Verdict {
  /** Whether there is no error. There may be warnings. */
  readonly ok: boolean;
  readonly diagnostics: readonly Diagnostic[];
}

export type Decision =
  "create" | "update" | "replace" | "destroy" | "no-op" | "rerun" | "skip" | "read" | "eval";

export interface PlanOptions {
  readonly destroy?: boolean | undefined;
  /** Go by state, and do not look for what was changed outside. */
  readonly noRefresh?: boolean | undefined;
  /** Addresses, as for `--target`, `--exclude` and `--replace`. */
  readonly targets?: readonly string[] | undefined;
  readonly excludes?: readonly string[] | undefined;
  readonly replace?: readonly string[] | undefined;
  /** To go on after a plan that deferred something: the `deferred` of each earlier round. */
  readonly earlierRounds?: readonly (readonly string[])[] | undefined;
  readonly parallelism?: number | undefined;
}

export interface Plan {
  readonly hasChanges: boolean;
  /** How many steps have each decision, composites' own included. */
  readonly summary: Readonly<Record<Decision, number>>;
  /** The counts that `text` ends with, such as 2 and `to create`. */
  readonly tally: readonly { count: number; label: string }[];
  /** The entries of state that get another address. */
  readonly moves: readonly { from: string; to: string }[];
  /** Sorted by address. */
  readonly steps: readonly Step[];
  /** The nodes that can be planned only once this plan has been applied. */
  readonly deferred: readonly string[];
  readonly warnings: readonly Diagnostic[];
  /** What `gabion plan` prints. */
  readonly text: string;
  /** What `gabion plan --format markdown` prints. */
  readonly markdown: string;
  /** What `gabion show --format json` prints. */
  readonly json: string;
}

export interface Step {
  readonly address: string;
  readonly decision: Decision;
  /** Apply does less, or nothing, if what is unknown ends as it was. */
  readonly conditional: boolean;
  readonly composite: boolean;
  /** Of a replacement. */
  readonly replaceOrder: "create-first" | "delete-first" | null;
  /** The object that it would delete is retained, and so only forgotten. */
  readonly letGo: boolean;
  /** It takes an object that exists into state. */
  readonly imported: boolean;
  /** Whether the object has changed, or is `gone`, since state recorded it. */
  readonly drift: boolean;
  readonly gone: boolean;
  readonly inputs: Values;
  readonly changedInputs: readonly string[];
  readonly dependsOn: readonly string[];
}

export interface ApplyOptions {
  /** Once it aborts, nothing more starts. What was done is recorded. */
  readonly signal?: Signal | undefined;
  /** After a failure, start nothing more, even on unrelated branches. */
  readonly failFast?: boolean | undefined;
  /** Hears how it has ended, after the last event of an apply that has succeeded. */
  readonly onApplied?: ((applied: Applied) => void) | undefined;
}

/** The part of an `AbortSignal` that is used. */
export interface Signal {
  readonly aborted: boolean;
  addEventListener(type: "abort", listener: () => void): void;
  removeEventListener(type: "abort", listener: () => void): void;
}

/** A step that calls a provider has started or ended. */
export interface ApplyEvent {
  readonly stage: "start" | "done" | "fail";
  readonly address: string;
  readonly decision: Decision;
  /** In RFC 3339. */
  readonly timestamp: string;
  /** Why it failed. */
  readonly diagnostic?: Diagnostic;
}

/** How an apply that has succeeded ends. */
export interface Applied {
  /** As in the command line's "Applied 5 steps". */
  readonly steps: number;
  /** What `gabion output` prints. */
  readonly outputs: string;
}

export interface Graph {
  /** A node with `@for-each` is one of these. So is each output. */
  readonly nodes: readonly { address: string; category: string; composite: boolean }[];
  /** `from` waits for `to`. */
  readonly edges: readonly { from: string; to: string }[];
}

export interface Snapshot {
  readonly revision: string;
  /** In RFC 3339. */
  readonly generatedAt: string;
  readonly isCurrent: boolean;
}

/** What state records of one instance. */
export interface Entry {
  readonly address: string;
  readonly inputs: Values;
  readonly outputs: Values;
  /** As `gabion state show` prints it. */
  readonly text: string;
}

/** The value of an expression. */
export interface Evaluation {
  readonly value: Value;
  /** What `gabion console` prints. */
  readonly text: string;
  /** Whether any part of it is a secret. */
  readonly sensitive: boolean;
  /** Whether any part of it is `null` only because it is not known yet. */
  readonly unknown: boolean;
}

export interface Inspection {
  readonly name: string;
  readonly version: string;
  /** What it can ask for, each with the grants that open it. In JavaScript only `files` is ever granted. */
  readonly capabilities: readonly { name: string; grants: readonly string[] }[];
  /** What `gabion provider inspect` prints, and what it prints with `--format json`. */
  readonly text: string;
  readonly json: string;
}

/** An operation has failed. */
export class EngineError extends Error {
  override name = "EngineError";
  /** The first diagnostic's, or for an apply one such as `gabion.apply.step-failed`. */
  readonly code: string;
  readonly diagnostics: readonly Diagnostic[];

  constructor(code: string, message: string, diagnostics: readonly Diagnostic[]) {
    super(message);
    this.code = code;
    this.diagnostics = diagnostics;
  }
}

const runs = new WeakMap<Plan, Run>();

/** Stores whose objects are all in this map, each stack's under `FACTORY/STACK/`. */
export function memoryStores(objects: Map<string, Uint8Array> = new Map()): Stores {
  checkedMap(objects, "objects");
  const made = new Map<string, Store>();
  return (stack) => {
    const store = made.get(stack) ?? new MemoryStore(objects, `${stack}/`);
    made.set(stack, store);
    return store;
  };
}

/** A store whose objects are in this map, for the caller to keep or to copy. */
export function memoryStore(objects: Map<string, Uint8Array> = new Map()): Store {
  checkedMap(objects, "objects");
  return new MemoryStore(objects);
}

/** Whoever stores or copies `files` keeps these too, or the next plan may find drift. */
export function attributes(files: Files): Attributes {
  checkedMap(files, "files");
  return attributesOf(files);
}

/** Gives a map what `attributes` gave for another, in place of its own. */
export function setAttributes(files: Files, given: Attributes): void {
  checkedMap(files, "files");
  const { directories, modes } = checkedMembers(given, "attributes", ["directories", "modes"]);
  for (const [name, list] of Object.entries({ directories, modes })) {
    if (!Array.isArray(list)) throw wrongType(`attributes.${name}`, "an array", list);
  }
  giveAttributes(files, given);
}

/** Finds every fault of the factory, and of its stack if there is one, without a look at state. */
export async function check(project: Project): Promise<Verdict> {
  const [json] = await perform(open(project), (session) => [session.check()]);
  const { ok, diagnostics } = JSON.parse(json);
  return { ok, diagnostics };
}

/**
 * The canonical format of any `.ub` text.
 *
 * @throws {EngineError} If it cannot be parsed. The diagnostics name `path`.
 */
export function format(text: string, path = "factory.ub"): string {
  const checked = [checkedString(path, "path"), checkedString(text, "text")] as const;
  try {
    return wasm.format(...checked);
  } catch (thrown) {
    throw failure(thrown);
  }
}

/** Here and below, offsets are indexes of a file's string. */
export interface Completions {
  /** The word that a candidate replaces. Choosing among them by that word is left to the editor. */
  readonly start: number;
  readonly end: number;
  /** The likeliest first. */
  readonly candidates: readonly Candidate[];
  /** What choosing any of them also needs, before the word. */
  readonly guard: Edit | null;
  /** There were too many, and these fit what has been typed. Ask again when that changes. */
  readonly isPartial: boolean;
}

export interface Candidate {
  readonly label: string;
  readonly sort:
    | "keyword"
    | "field"
    | "kind"
    | "variable"
    | "function"
    | "type"
    | "value"
    | "library";
  /** Its type, or a function's parameters. It may be empty, like `about`. */
  readonly detail: string;
  /** Markdown. Providers write some of it, so it may hold anything. */
  readonly about: string;
  /** What choosing it writes. */
  readonly text: string;
  /** The same with more, in the snippet syntax of the Language Server Protocol. */
  readonly snippet: string | null;
}

export interface Hover {
  readonly start: number;
  readonly end: number;
  /** Source text, such as `path: string`. */
  readonly heading: string;
  /** As a candidate's. */
  readonly about: string;
}

/** Puts `text` in place of what lies from `start` to `end` in the file at `path`. */
export interface Edit {
  readonly path: string;
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** What can be written at `offset` of a `.ub` file, which need not parse. Without the file there is no answer. */
export function complete(
  project: Project,
  path: string,
  offset: number,
): Promise<Completions | undefined> {
  return askAt("complete", project, path, offset);
}

/** The type and the description of what stands at `offset` of a `.ub` file. */
export function hover(project: Project, path: string, offset: number): Promise<Hover | undefined> {
  return askAt("hover", project, path, offset);
}

async function askAt<T>(
  question: "complete" | "hover",
  project: Project,
  path: string,
  offset: number,
): Promise<T | undefined> {
  const file = checkedPath(checkedString(path, "path"));
  if (!Number.isInteger(offset) || offset < 0 || offset >= 2 ** 32)
    throw wrongType("offset", "an index of a string", offset);
  const [json] = await perform(open(project), (session) => [session[question](file, offset)]);
  return JSON.parse(json) ?? undefined;
}

export interface Fix extends Edit {
  readonly title: string;
  /** What it mends. */
  readonly diagnostic: Diagnostic;
}

/** The edits that carry out the hints of the faults in a `.ub` file, and in all that it imports. */
export async function fixes(project: Project, path: string): Promise<Fix[]> {
  const file = checkedPath(checkedString(path, "path"));
  const lines = await perform(open(project), (session) => session.fixes(file));
  return lines.map((line) => {
    const { title, path, start, end, text, diagnostics } = JSON.parse(line);
    return { title, path, start, end, text, diagnostic: diagnostics[0] };
  });
}

/** The paths of the stack files beside `factory.ub`, in order. */
export async function stacks(project: Project): Promise<string[]> {
  return perform(open(project), (session) => session.stacks());
}

/** The factory's nodes, and what each waits for. */
export async function graph(project: Project): Promise<Graph> {
  const [json] = await perform(open(project), (session) => [session.graph()]);
  const { nodes, edges }: Graph = JSON.parse(json);
  const shown = nodes.map(({ address, category, composite }) => ({ address, category, composite }));
  return { nodes: shown, edges };
}

function checkedRounds(value: unknown, name: string): string[][] {
  if (!Array.isArray(value)) throw new TypeError(`${name} must be an array of arrays of strings`);
  return Array.from(value, (round, index) => checkedStrings(round, `${name}[${index}]`));
}

/** Works out what `apply` would do. It changes nothing. */
export async function plan(project: Project, options: PlanOptions = {}): Promise<Plan> {
  const names = [
    "destroy",
    "noRefresh",
    "targets",
    "excludes",
    "replace",
    "earlierRounds",
    "parallelism",
  ];
  const given = checkedMembers(options, "options", names);
  const request = JSON.stringify({
    destroy: checkedFlag(given.destroy, "options.destroy"),
    noRefresh: checkedFlag(given.noRefresh, "options.noRefresh"),
    targets: checkedStrings(given.targets ?? [], "options.targets"),
    excludes: checkedStrings(given.excludes ?? [], "options.excludes"),
    replace: checkedStrings(given.replace ?? [], "options.replace"),
    earlierRounds: checkedRounds(given.earlierRounds ?? [], "options.earlierRounds"),
    parallelism: optional(given.parallelism, "options.parallelism", checkedCount),
  });
  const run = open(project);
  const shown = await perform(run, (session) => session.plan(request));
  const [json, text = "", markdown = "", warnings = "", tally = ""] = shown;
  const whole = parseExactly(json);
  const steps = whole.steps.map((step: Step & Record<string, unknown>) => {
    const { address, decision, conditional, composite, drift, gone, imported, inputs } = step;
    const [changedInputs, dependsOn] = [step["changed-inputs"], step["depends-on"]];
    const flags = { conditional, composite, letGo: step["let-go"], imported, drift, gone };
    const replaceOrder = step["replace-order"];
    return { address, decision, replaceOrder, ...flags, inputs, changedInputs, dependsOn };
  });
  const made: Plan = Object.freeze({
    hasChanges: whole["has-changes"],
    summary: whole.summary,
    tally: JSON.parse(tally).map(([count, label]: [number, string]) => ({ count, label })),
    moves: whole["state-moves"].map(({ from, to }: Plan["moves"][number]) => ({ from, to })),
    steps,
    deferred: whole.deferred.map((node: { address: string }) => node.address),
    warnings: JSON.parse(warnings).diagnostics,
    text,
    markdown,
    json,
  });
  runs.set(made, run);
  return made;
}

/**
 * Carries out a plan, as fast as its events are read. Leaving the loop is like aborting, but throws
 * only if a step or the store has failed.
 *
 * @throws {EngineError} After the last event, if a step has failed or the signal has aborted.
 */
export async function* apply(
  plan: Plan,
  options: ApplyOptions = {},
): AsyncGenerator<ApplyEvent, void, undefined> {
  const run = runs.get(plan);
  if (!run) throw new TypeError("plan must be what `plan` gave, and not a copy or applied before");
  const { failFast } = checkedMembers(options, "options", ["signal", "failFast", "onApplied"]);
  const { signal, onApplied } = options;
  optional(onApplied, "options.onApplied", checkedFunction);
  if (signal !== undefined && typeof signal?.addEventListener !== "function") {
    throw wrongType("options.signal", "an AbortSignal", signal);
  }
  const lines = run.apply(checkedFlag(failFast, "options.failFast"), signal);
  runs.delete(plan);
  for await (const line of translated(lines)) {
    const { kind, stage, address, decision, timestamp, diagnostic, ...rest } = JSON.parse(line);
    if (kind === "apply-error") throw new EngineError(rest.code, rest.message, rest.diagnostics);
    if (kind === "applied") onApplied?.({ steps: rest.steps, outputs: rest.outputs });
    if (kind !== "apply-event") continue;
    yield { stage, address, decision, timestamp, ...(diagnostic && { diagnostic }) };
  }
}

/** The outputs of the last apply. */
export async function outputs(
  project: Project,
  options: { readonly reveal?: boolean | undefined } = {},
): Promise<Values> {
  const reveal = checkedReveal(options);
  const [json] = await perform(open(project), (session) => session.outputs(reveal));
  return parseExactly(json).outputs;
}

/** Evaluates an expression against the stack's inputs, locals and state. It changes nothing. */
export async function evaluate(
  project: Project,
  expression: string,
  options: { readonly reveal?: boolean | undefined } = {},
): Promise<Evaluation> {
  const checked = [checkedString(expression, "expression"), checkedReveal(options)] as const;
  const [json, text = ""] = await perform(open(project), (session) => session.evaluate(...checked));
  const { value, sensitive, unknown } = parseExactly(json);
  return { value, text, sensitive, unknown };
}

/** The history of the stack's state, newest first. */
export async function snapshots(project: Project): Promise<Snapshot[]> {
  const lines = await perform(open(project), (session) => session.snapshots());
  return lines.map((line) => JSON.parse(line));
}

/** What state records, now or at the `revision` of a snapshot. */
export async function state(
  project: Project,
  options: { readonly revision?: string | undefined; readonly reveal?: boolean | undefined } = {},
): Promise<Entry[]> {
  const given = checkedMembers(options, "options", ["revision", "reveal"]);
  const revision = optional(given.revision, "options.revision", checkedString);
  const reveal = checkedFlag(given.reveal, "options.reveal");
  const lines = await perform(open(project), (session) => session.state(revision, reveal));
  return lines.flatMap((line, at) => {
    if (at % 2 === 1) return [];
    const { address, inputs, outputs } = parseExactly(line).entry;
    return { address, inputs, outputs, text: lines[at + 1] ?? "" };
  });
}

/** What a component offers. This runs it, with no grant. */
export async function inspect(
  component: Uint8Array,
  transpiler: LoadTranspiler,
): Promise<Inspection> {
  if (kindOf(component) !== "Uint8Array") throw wrongType("component", "a Uint8Array", component);
  try {
    const compiled = await compile(component, checkedFunction(transpiler, "transpiler"));
    const instances = new Instances(compiled, new Disk(new Map()));
    const [json = "", text = ""] = wasm.inspect(instances, component);
    const { name, version, capabilities } = JSON.parse(json);
    return { name, version, capabilities, text, json };
  } catch (thrown) {
    if (typeof thrown !== "string") throw failure(thrown);
    throw simpleError("gabion.provider.unavailable", `cannot load the provider: ${thrown}`);
  }
}

function open(project: Project): Run {
  const { files, stack, inputs, upstream, transpiler, onLog } = checkedProject(project, "project");
  checkedMap(files, "project.files");
  const links = optional(upstream, "project.upstream", checkedRecord) ?? {};
  for (const [name, linked] of Object.entries(links)) {
    const where = `project.upstream.${checkedString(name, "a key in project.upstream")}`;
    const { store, files } = checkedProject(linked, where);
    if (store === undefined) checkedMap(files, `${where}.files`);
  }
  optional(stack, "project.stack", checkedString);
  optional(transpiler, "project.transpiler", checkedFunction);
  optional(onLog, "project.onLog", checkedFunction);
  const record = optional(inputs, "project.inputs", checkedRecord);
  const json = record && checkedJson(record, "project.inputs", true);
  return new Run({ ...project }, json);
}

/** Checks the names of its members, and the values of those that hold its state. */
function checkedProject(project: unknown, name: string): Readonly<Record<string, unknown>> {
  const names = ["files", "stack", "inputs", "store", "key", "upstream", "transpiler", "onLog"];
  const members = checkedMembers(project, name, names);
  const { files, store, key } = members;
  optional(files, `${name}.files`, checkedMap);
  if (store !== undefined && typeof store !== "function") {
    for (const method of ["get", "putIfAbsent", "compareAndSwap", "list", "delete"]) {
      const found = (store as Record<string, unknown> | null)?.[method];
      checkedFunction(found, `${name}.store.${method}`);
    }
  }
  optional(key, `${name}.key`, checkedString);
  return members;
}

function checkedMap(value: unknown, name: string): void {
  if (kindOf(value) !== "Map") throw wrongType(name, "a Map", value);
}

async function perform(
  run: Run,
  work: Parameters<Run["perform"]>[0],
): Promise<[string, ...string[]]> {
  try {
    return (await run.perform(work)) as [string, ...string[]];
  } catch (thrown) {
    throw failure(thrown);
  }
}

async function* translated(lines: AsyncIterable<string>): AsyncGenerator<string> {
  try {
    yield* lines;
  } catch (thrown) {
    throw failure(thrown);
  }
}

/** Gives what Rust throws its class. */
function failure(thrown: unknown): unknown {
  if (typeof thrown === "string") {
    const { code, diagnostics } = JSON.parse(thrown);
    return new EngineError(code, diagnostics.map(describe).join("\n"), diagnostics);
  }
  if (!restart(thrown)) return thrown;
  return simpleError("gabion.limit.engine", `the JavaScript engine stopped the work: ${thrown}`);
}

function simpleError(code: string, message: string): EngineError {
  return new EngineError(code, message, [{ code, severity: "error", message }]);
}

function describe({ path, span, address, message, hint }: Diagnostic): string {
  const place = path && span ? `${path}:${span.start.line}:${span.start.column}` : path;
  return [place, address, message].filter(Boolean).join(": ") + (hint ? `\n  ${hint}` : "");
}

function optional<T>(
  value: unknown,
  name: string,
  check: (value: unknown, name: string) => T,
): T | undefined {
  return value === undefined ? undefined : check(value, name);
}

function checkedCount(value: unknown, name: string): number {
  if (typeof value === "number" && value >= 1 && value === value >>> 0) return value;
  throw wrongType(name, "a positive integer", value);
}

function checkedFlag(value: unknown, name: string): boolean {
  if (value !== undefined && typeof value !== "boolean") throw wrongType(name, "a boolean", value);
  return value === true;
}

function checkedReveal(options: unknown): boolean {
  return checkedFlag(checkedMembers(options, "options", ["reveal"]).reveal, "options.reveal");
}

function checkedFunction<T>(value: T, name: string): T {
  if (typeof value !== "function") throw wrongType(name, "a function", value);
  return value;
}
