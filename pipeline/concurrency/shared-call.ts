/** Lets overlapping callers share a call, but only one that starts after they asked, so no answer is stale. */
export function sharedCall<Result>(call: () => Promise<Result>): () => Promise<Result> {
  let running: Promise<unknown> = Promise.resolve();
  let next: Promise<Result> | undefined;
  const start = (): Promise<Result> => {
    next = undefined;
    return call();
  };
  return () => {
    next ??= running.then(start, start);
    running = next;
    return next;
  };
}
