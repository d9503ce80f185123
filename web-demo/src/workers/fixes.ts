import * as engine from "gabion/engine";

/** It fits only while its file still holds `basis`. */
export type Offer = engine.Fix & { readonly basis: string };

export type Problem = engine.Diagnostic & { readonly fixes?: readonly Offer[] };

/** Gives each diagnostic of `project` the fixes that mend it. */
export async function withFixes(
  project: engine.Project,
  diagnostics: readonly engine.Diagnostic[],
): Promise<Problem[]> {
  if (diagnostics.length === 0) return [];
  const fixes: Offer[] = [];
  for (const path of ["factory.ub", ...(project.stack ? [project.stack] : [])]) {
    const found = await engine.fixes(project, path);
    fixes.push(...found.map((fix) => ({ ...fix, basis: textOf(project.files.get(fix.path)) })));
  }
  // A missing input is reported in the factory, and mended in the stack file.
  const mends = ({ diagnostic: own }: Offer, { message, path, span }: engine.Diagnostic) =>
    own.message === message &&
    (own.path === path
      ? own.span?.start.offset === span?.start.offset
      : own.path === project.stack);
  return diagnostics.map((it) => ({ ...it, fixes: fixes.filter((fix) => mends(fix, it)) }));
}

function textOf(content: string | Uint8Array = ""): string {
  return typeof content === "string"
    ? content
    : new TextDecoder("utf-8", { ignoreBOM: true }).decode(content);
}
