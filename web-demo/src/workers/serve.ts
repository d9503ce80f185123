// The worker's end of the calls that `client.ts` makes.

import { expose } from "comlink";

export type Job = (request: never, tell: (news: unknown) => void) => unknown;
export type Perform = (job: string, request: unknown, hear?: (news: never) => void) => unknown;

export function serve(jobs: Record<string, Job>): void {
  const perform: Perform = async (job, request, hear) => {
    let heard: unknown;
    try {
      return await jobs[job]?.(request as never, (news) => {
        heard = hear?.(news as never);
      });
    } catch (thrown) {
      // An `Error` would cross without its diagnostics.
      const { name = "Error", message = `${thrown}`, diagnostics } = Object(thrown);
      throw { name, message, diagnostics };
    } finally {
      // News has a channel of its own, which the result could overtake.
      await heard;
    }
  };
  expose(perform);
}
