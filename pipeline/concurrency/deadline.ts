/** Settles as the work does, or rejects once the limit has passed. */
export function within<Result>(limitMs: number, work: Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    // After a long pause of this process, timers run before the answers that arrived meanwhile are read.
    const timer = setTimeout(() => setImmediate(() => reject(new TimeoutError())), Math.max(0, limitMs));
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

export class TimeoutError extends Error {
  override readonly message = 'no answer in time';
}

/** Waits for the work to succeed or fail, but no longer than the limit. */
export async function finishWithin(limitMs: number, work: Promise<unknown>): Promise<void> {
  await within(limitMs, work).catch(() => {});
}
