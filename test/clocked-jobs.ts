import { onTestFinished, vi } from 'vitest';
import type { Job } from '../pipeline/ports/jobs.ts';

/** Jobs that run only when the test moves the clock. */
export function clockedJobs() {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  const waiting = new Map<string, Job & { queue: string }>();
  const handlers = new Map();
  return {
    waiting,
    async schedule(queue, jobs) {
      for (const job of jobs)
        if (!waiting.has(queue + job.id)) waiting.set(queue + job.id, { ...job, queue });
    },
    async work(queue, _concurrency, handle) {
      handlers.set(queue, handle);
      return async () => {};
    },
    /** Moves the clock, and runs jobs side by side until none is due. */
    async advance(elapsedMs = 0) {
      vi.setSystemTime(Date.now() + elapsedMs);
      for (;;) {
        const due = [...waiting].filter(([, job]) => job.dueAtMs <= Date.now());
        if (due.length === 0) return;
        await Promise.all(
          due.map(async ([key, job]) => {
            const dueAtMs = await handlers.get(job.queue)(job);
            if (dueAtMs === undefined) waiting.delete(key);
            else job.dueAtMs = dueAtMs;
          }),
        );
      }
    },
  };
}
