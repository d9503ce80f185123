import * as wasm from "../generated/kcl/bindings.js";
import {
  checkedJson,
  checkedMembers,
  checkedPath,
  checkedRecord,
  checkedSelectors,
  checkedString,
  checkedStrings,
  embeddedModule,
} from "./boundary.js";

wasm.initSync({ module: embeddedModule() });

/** Memory never shrinks, so an instance that has grown beyond this is replaced. */
const KEPT_MEMORY_BYTES = 64 << 20;

/** A value as `JSON.parse` gives it. */
export type Value = null | boolean | number | string | Value[] | { [key: string]: Value };

/** A way to print a result. */
export type Format = "json" | "yaml" | "raw";

export interface Request {
  /** The text of every file that the program may import or read, by paths such as `app/main.k`. */
  readonly files: Readonly<Record<string, string>>;
  /** The path of the `.k` file to evaluate. */
  readonly entry: string;
  /** Dotted paths. None gives the whole document, and several give an object keyed by selector. */
  readonly selectors?: string | readonly string[] | undefined;
  /** What `option()` reads. Each value keeps its type, so `"1.10"` stays that string. */
  readonly options?: Readonly<Record<string, Value | undefined>> | undefined;
  /** More options, each a `NAME=VALUE` that is read as `gabion eval` reads `-D`. These win. */
  readonly defines?: readonly string[] | undefined;
}

/** What a program gave. It is plain data, which can be stored or posted to a worker. */
export interface Result {
  /** The JavaScript value, which rounds long numbers and puts integer-like keys first. */
  readonly value: Value;
  /** Whether the value is neither a list nor an object, so that `raw` can print it. */
  readonly scalar: boolean;
  /** The exact value as JSON, with the document's key order and number text. `render` reads it. */
  readonly json: string;
  /** Whether the value lists the documents of `manifests.yaml_stream`, which `yaml` keeps apart. */
  readonly stream: boolean;
  /** What `print` wrote. */
  readonly printed: string;
  /** Places where the program runs, but its value may not be the one that its author meant. */
  readonly warnings: readonly Problem[];
}

export interface Problem {
  /** A stable name, such as `kcl.syntax` or `kcl.check`. */
  readonly code: string;
  readonly message: string;
  readonly file: string | undefined;
  /** Counted from 1. */
  readonly line: number | undefined;
  /** Counted from 1, in code points. */
  readonly column: number | undefined;
}

/** The program, a selector or a format was refused. The code and place are the first problem's. */
export class KclError extends Error implements Problem {
  override name = "KclError";
  readonly code: string;
  readonly file: string | undefined;
  readonly line: number | undefined;
  readonly column: number | undefined;
  /** Every problem. The static checks can find several. */
  readonly problems: readonly [Problem, ...Problem[]];
  /** What `print` wrote before the failure. */
  readonly printed: string;

  constructor(message: string, problems: readonly [Problem, ...Problem[]], printed = "") {
    super(message);
    ({ code: this.code, file: this.file, line: this.line, column: this.column } = problems[0]);
    this.problems = problems;
    this.printed = printed;
  }
}

/** A selector leads to nothing. The message lists what is there instead. */
export class NoSuchFieldError extends KclError {
  override name = "NoSuchFieldError";
}

/** The formats that `render` knows. */
export const formats: readonly Format[] = Object.freeze(wasm.formats() as Format[]);

/**
 * Evaluates one KCL file, and picks values from its document. It reads nothing but `files`.
 *
 * @throws {NoSuchFieldError} If a selector leads to nothing.
 * @throws {KclError} If the program fails, or a selector is malformed.
 */
export function evaluate(request: Request): Result {
  const names = ["files", "entry", "selectors", "options", "defines"];
  const members = checkedMembers(request, "request", names);
  const { files, entry, selectors = [], options = {}, defines = [] } = members;
  const texts = Object.entries(checkedRecord(files, "files"));
  const given = Object.entries(checkedRecord(options, "options"));
  const typed = given
    .filter(([, value]) => value !== undefined)
    .map(
      ([name, value]): Binding => [
        checkedString(name, "the name of an option"),
        checkedJson(value, `options[${JSON.stringify(name)}]`),
      ],
    );
  const bound = new Map([...typed, ...checkedStrings(defines, "defines").map(binding)]);
  const checked = [
    texts.map(([path]) => checkedPath(path)),
    texts.map(([path, text]) => checkedString(text, `files[${JSON.stringify(path)}]`)),
    checkedString(entry, "entry"),
    checkedSelectors(selectors),
  ] as const;
  const answer = guarded(() => wasm.evaluate(...checked, [...bound.keys()], [...bound.values()]));
  const [json, stream, printed, ...rest] = answer as [string, boolean, string, ...Fields[]];
  const value: Value = JSON.parse(json);
  const scalar = value === null || typeof value !== "object";
  return Object.freeze({ value, scalar, json, stream, printed, warnings: rest.map(problem) });
}

/**
 * Prints a result with the document's key order and number text.
 *
 * @throws {KclError} If the format is unknown, or is `raw` and the result is not a scalar.
 */
export function render(result: Result, format: Format = "json"): string {
  const { json, stream } = checkedRecord(result, "result");
  const text = checkedString(json, "result.json");
  const name = checkedString(format, "format");
  return guarded(() => wasm.render(text, stream === true, name));
}

type Binding = [name: string, text: string];

function binding(define: string): Binding {
  const at = define.indexOf("=");
  if (at > 0) return [define.slice(0, at), define.slice(at + 1)];
  const message = `the option ${JSON.stringify(define)} must be a name, then \`=\` and its value`;
  throw new KclError(message, [problem(["kcl.entry", message])]);
}

type Fields = [code: string, message: string, file?: string, line?: number, column?: number];

/** Gives what Rust throws its class, and leaves a sound instance whatever happens. */
function guarded<T>(call: () => T): T {
  let isSound = true;
  try {
    return call();
  } catch (thrown) {
    if (Array.isArray(thrown)) {
      const [message, printed, first, ...rest] = thrown as [string, string, Fields, ...Fields[]];
      const Class = first[0] === "select.no-such-field" ? NoSuchFieldError : KclError;
      throw new Class(message, [problem(first), ...rest.map(problem)], printed);
    }
    // The engine ran out of stack or memory, and Rust was stopped in the middle of its work.
    isSound = false;
    const message = `the JavaScript engine stopped the evaluation: ${thrown}`;
    throw new KclError(message, [problem(["kcl.limit", message])]);
  } finally {
    if (!isSound || wasm.memory_bytes() > KEPT_MEMORY_BYTES) wasm.__wbg_reset_state();
  }
}

function problem([code, message, file, line, column]: Fields): Problem {
  return { code, message, file, line, column };
}
