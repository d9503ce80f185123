import type { Format } from "gabion/select";
import { serve } from "./serve.js";

export type SelectJobs = typeof jobs;
export type Language = "json" | "yaml" | "kcl";

interface Request {
  readonly language: Language;
  readonly text: string;
  readonly selectors: string[];
  readonly defines: string[];
  readonly format: Format;
}

/** A KCL program may print before it fails. */
export interface Answer {
  readonly output?: string;
  readonly failure?: { name: string; message: string };
  readonly printed: string;
  readonly warnings: string[];
}

const jobs = {
  async select(request: Request): Promise<Answer> {
    const { language, text, selectors, format } = request;
    if (language === "kcl") return evaluateKcl(request);
    const { select, render } = await import("gabion/select");
    const result = select(text, selectors, { input: language });
    return { output: render(result, format), printed: "", warnings: [] };
  },
};

async function evaluateKcl({ text, selectors, defines, format }: Request): Promise<Answer> {
  const { evaluate, render, KclError } = await import("gabion/kcl");
  let [printed, warnings]: [string, string[]] = ["", []];
  try {
    const result = evaluate({ files: { "main.k": text }, entry: "main.k", selectors, defines });
    printed = result.printed;
    warnings = result.warnings.map(({ line, message }) =>
      line ? `line ${line}: ${message}` : message,
    );
    return { output: render(result, format), printed, warnings };
  } catch (thrown) {
    if (!(thrown instanceof KclError)) throw thrown;
    const { name, message } = thrown;
    return { failure: { name, message }, printed: printed || thrown.printed, warnings };
  }
}

serve(jobs);
