/**
 * Makes a function that runs `work` once typing pauses. Runs never overlap, so a slow one leaves no
 * queue behind it, and `isStale` tells a run that its answer is no longer wanted.
 */
export function latest(
  pauseMs: number,
  work: (isStale: () => boolean) => Promise<void>,
): () => void {
  let newest = 0;
  let running: Promise<unknown> = Promise.resolve();
  return () => {
    const ticket = ++newest;
    const isStale = (): boolean => ticket !== newest;
    setTimeout(() => {
      running = running.then(() => (isStale() ? undefined : work(isStale))).catch(reportError);
    }, pauseMs);
  };
}

/** Makes a function that has `draw` run before the next frame, once however often it is called. */
export function eachFrame(draw: () => void): () => void {
  let isDue = false;
  return () => {
    if (isDue) return;
    isDue = true;
    requestAnimationFrame(() => {
      isDue = false;
      draw();
    });
  };
}
