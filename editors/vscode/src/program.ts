import { execFile } from "node:child_process";
import { delimiter, isAbsolute, join } from "node:path";
import { promisify } from "node:util";
import which from "which";

const PATIENCE_MS = 30_000;

interface Machine {
  readonly home: string;
  /** The value of `PATH`. */
  readonly searchPath: string;
}

/**
 * Gives the absolute path of the program that `gabion.path` names, or throws a message for the user.
 * Nothing relative is followed, since it would lead into the workspace.
 */
export async function findProgram(setting: string, { home, searchPath }: Machine): Promise<string> {
  const name = setting.trim() || "gabion";
  const path = name.startsWith("~/") ? join(home, name.slice(2)) : name;
  const isName = !path.includes("/");
  if (!isName && !isAbsolute(path)) {
    throw new Error(`The setting gabion.path is "${name}", but a path there must be absolute.`);
  }
  const directories = searchPath.split(delimiter).filter(isAbsolute);
  for (const candidate of isName ? directories.map((it) => join(it, path)) : [path]) {
    if (await which(candidate, { nothrow: true })) return candidate;
  }
  const problem = isName ? `"${name}" is not on PATH` : `There is no program at ${path}`;
  throw new Error(`${problem}. Install Gabion, or name the program in the setting gabion.path.`);
}

/** The client would take a program that lacks the command for one that crashes, and start it again and again. */
export async function requireServer(program: string): Promise<void> {
  await promisify(execFile)(program, ["lsp", "--help"], { timeout: PATIENCE_MS }).catch(() => {
    throw new Error(
      `${program} cannot run the command "lsp". Upgrade Gabion, or check the setting gabion.path.`,
    );
  });
}
