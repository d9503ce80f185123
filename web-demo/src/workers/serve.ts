// The worker's end of the messages that `client.ts` sends.

import type { Diagnostic } from "gabion/engine";

export type Job = (request: never, tell: (news: unknown) => void) => unknown;

export type Reply = { id: number } & (
  | { kind: "news"; news: unknown }
  | { kind: "result"; result: unknown }
  | { kind: "failure"; name: string; message: string; diagnostics: Diagnostic[] | undefined }
);

export function serve(jobs: Record<string, Job>): void {
  const reply = (message: Reply): void => postMessage(message);
  addEventListener("message", async ({ data: { id, job, request } }) => {
    try {
      const result = await jobs[job]?.(request as never, (news) =>
        reply({ id, kind: "news", news }),
      );
      reply({ id, kind: "result", result });
    } catch (thrown) {
      const { name = "Error", message = `${thrown}`, diagnostics } = Object(thrown);
      reply({ id, kind: "failure", name, message, diagnostics });
    }
  });
}
