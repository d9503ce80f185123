import type { Format } from "gabion/select";
import { serve } from "./serve.js";

export type SelectJobs = typeof jobs;
export type Language = "json" | "yaml" | "kcl";

interface Request {
  readonly language: Language;
  readonly text: string;
  readonly selectors: string[];
  readonly format: Format;
}

const jobs = {
  async select({ language, text, selectors, format }: Request) {
    if (language !== "kcl") {
      const { select, render } = await import("gabion/select");
      const result = select(text, selectors, { input: language });
      return { output: render(result, format), printed: "", warnings: [] };
    }
    const { evaluate, render } = await import("gabion/kcl");
    const result = evaluate({ files: { "main.k": text }, entry: "main.k", selectors });
    const warnings = result.warnings.map(({ line, message }) =>
      line ? `line ${line}: ${message}` : message,
    );
    return { output: render(result, format), printed: result.printed, warnings };
  },
};

serve(jobs);
