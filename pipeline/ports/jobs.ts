import type { Stop } from './log.ts';

/** Work that is due at a time and survives a restart: a table when embedded, BullMQ on a cluster. */
export interface Jobs {
  /** A job whose id is already waiting or running in its queue is not added again. */
  schedule(queue: string, jobs: readonly Job[]): Promise<void>;
  /**
   * Runs each due job at least once. The handler resolves to the time at which to run it again, or to undefined when
   * it is done. If the handler rejects, the job runs again shortly.
   */
  work(queue: string, concurrency: number, handle: (job: Job) => Promise<number | undefined>): Promise<Stop>;
}

export interface Job {
  id: string;
  dueAtMs: number;
  payload: string;
  /** Of the jobs that are due, BullMQ starts those with a lower number first. The default is 0. */
  priority?: number;
}
