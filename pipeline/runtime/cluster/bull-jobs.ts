import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Job as BullJob, DelayedError, Queue, Worker } from 'bullmq';
import type { Redis } from 'ioredis';
import type { Logger } from 'pino';
import type { ClusterSettings } from '../../../schemas/settings.ts';
import type { Job, Jobs } from '../../ports/jobs.ts';
import type { Stop } from '../../ports/log.ts';
import { connectRedis, redisKey } from './redis-connection.ts';

const AFTER_FAILURE_MS = 1000;
/** A dead worker's job is taken up within one lock and two checks. */
const LOCK_MS = 8000;
const STALL_CHECK_MS = 2000;
const CLOSE_TIMEOUT_MS = 2000;
/**
 * BullMQ fetches jobs one by one, and starts none of them until its places are full or the queue is empty. With hundreds
 * of places that takes seconds in a busy process. So it is offered only a few more than are in use.
 */
const FETCHED_AHEAD = 4;

type Handler = (job: Job) => Promise<number | undefined>;

/** Jobs on BullMQ, which keeps the timers, shares the work and notices dead workers. */
export class BullJobs implements Jobs {
  readonly #logger: Logger;
  readonly #prefix: string;
  readonly #redis: Redis;
  readonly #queues = new Map<string, Queue<Job>>();
  readonly #stops = new Set<Stop>();

  constructor(settings: ClusterSettings, logger: Logger) {
    this.#logger = logger;
    this.#prefix = redisKey(settings, 'jobs');
    this.#redis = connectRedis(settings, logger);
  }

  async schedule(queue: string, jobs: readonly Job[]): Promise<void> {
    if (jobs.length === 0) return;
    const nowMs = Date.now();
    await this.#queue(queue).addBulk(
      jobs.map((job) => ({
        name: queue,
        data: job,
        opts: {
          // BullMQ refuses some ids, and confuses others with its own keys.
          jobId: `job-${hash('sha256', job.id, 'base64url')}`,
          timestamp: nowMs,
          delay: Math.max(Math.ceil(job.dueAtMs - nowMs), 0),
          priority: job.priority,
          removeOnComplete: true,
          // Only a failure to postpone a job gets as far as these.
          attempts: Number.MAX_SAFE_INTEGER,
          backoff: AFTER_FAILURE_MS,
          stackTraceLimit: 0,
        },
      })),
    );
  }

  async work(queue: string, concurrency: number, handle: Handler): Promise<Stop> {
    // A worker waits out an outage, in silence, and its reads block.
    const connection = this.#redis.duplicate({
      lazyConnect: false,
      maxRetriesPerRequest: null,
      socketTimeout: undefined,
    });
    const running = new Set<Promise<void>>();
    const placesOffered = (): number => Math.min(concurrency, running.size + FETCHED_AHEAD);
    const run = (job: BullJob<Job>, token?: string): Promise<void> => {
      const done = this.#run(job, token, handle).finally(() => {
        running.delete(done);
        worker.concurrency = placesOffered();
      });
      running.add(done);
      worker.concurrency = placesOffered();
      return done;
    };
    const report = (error: Error): void => this.#logger.debug(`The ${queue} queue: ${error.message}`);
    connection.on('error', report);
    const worker = new Worker<Job>(queue, run, {
      connection,
      prefix: this.#prefix,
      concurrency: placesOffered(),
      // The check needs INFO, which a hardened Redis denies, and BullMQ would try it again without a pause.
      skipVersionCheck: true,
      lockDuration: LOCK_MS,
      lockRenewTime: LOCK_MS / 4,
      stalledInterval: STALL_CHECK_MS,
      maxStalledCount: Number.MAX_SAFE_INTEGER,
      runRetryDelay: AFTER_FAILURE_MS,
    });
    worker.on('error', report);

    const stop = async (): Promise<void> => {
      if (!this.#stops.delete(stop)) return;
      // A gentle close waits for Redis for ever. Whatever it leaves unfinished is found stalled.
      const closed = worker.close(connection.status !== 'ready');
      await Promise.race([closed, sleep(CLOSE_TIMEOUT_MS, undefined, { ref: false })]);
      await Promise.allSettled(running);
      await Promise.race([closed, sleep(CLOSE_TIMEOUT_MS, undefined, { ref: false })]);
      connection.disconnect();
    };
    this.#stops.add(stop);
    return stop;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#stops].map((stop) => stop()));
    await Promise.all([...this.#queues.values()].map((queue) => queue.close()));
    this.#redis.disconnect();
  }

  async #run(job: BullJob<Job>, token: string | undefined, handle: Handler): Promise<void> {
    let dueAtMs: number | undefined;
    try {
      dueAtMs = await handle(job.data);
    } catch (error) {
      this.#logger.warn({ err: error, queue: job.queueName }, 'A job failed and will run again');
      dueAtMs = Date.now() + AFTER_FAILURE_MS;
    }
    if (dueAtMs === undefined) return;
    await job.updateData({ ...job.data, dueAtMs });
    await job.moveToDelayed(Math.ceil(dueAtMs), token);
    throw new DelayedError();
  }

  #queue(name: string): Queue<Job> {
    let queue = this.#queues.get(name);
    if (!queue) {
      // A queue that needed Redis in order to open would hang, or stay broken, if Redis were away just then.
      queue = new Queue<Job>(name, {
        connection: this.#redis,
        prefix: this.#prefix,
        skipWaitingForReady: true,
        skipVersionCheck: true,
      });
      // The connection reports its own faults, and `schedule` rejects.
      queue.on('error', () => {});
      this.#queues.set(name, queue);
    }
    return queue;
  }
}
