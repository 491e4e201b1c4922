import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { KEY_SEPARATOR } from '../../../schemas/keys.ts';
import type { Job, Jobs } from '../../ports/jobs.ts';
import type { Stop } from '../../ports/log.ts';
import type { Row, RowChange, Store } from '../../ports/store.ts';

/** This table is keyed by queue and job id, so that a job is not added twice. */
const IDS = 'job-ids';
/** This table is keyed by queue, due time and job id. Its values are the jobs' payloads. */
const AGENDA = 'job-agenda';
const TIME_DIGITS = 16;
const AFTER_FAILURE_MS = 1000;
/**
 * Timers stop while a machine sleeps, and ignore changes to its clock. So the due times are read at least this
 * often.
 */
const LONGEST_WAIT_MS = 10_000;

type Handler = (job: Job) => Promise<number | undefined>;

/** Jobs as rows in order of their due time. Only one process has the store, so a running job needs no lock. */
export class TableJobs implements Jobs {
  readonly #store: Store;
  readonly #logger: Logger;
  readonly #workers = new Map<string, QueueWorker>();

  constructor(store: Store, logger: Logger) {
    this.#store = store;
    this.#logger = logger;
  }

  async schedule(queue: string, jobs: readonly Job[]): Promise<void> {
    const distinct = [...new Map(jobs.toReversed().map((job) => [job.id, job])).values()];
    const keys = distinct.map((job) => idKey(queue, job));
    for (;;) {
      const known = await this.#store.get(IDS, keys);
      const changes = distinct
        .filter((_, index) => known[index] === undefined)
        .flatMap((job): RowChange[] => [
          { table: IDS, key: idKey(queue, job), value: '1', expected: null },
          { table: AGENDA, key: agendaKey(queue, job), value: job.payload },
        ]);
      if (changes.length === 0) return;
      if (await this.#store.write(changes)) return this.#workers.get(queue)?.wake();
    }
  }

  async work(queue: string, concurrency: number, handle: Handler): Promise<Stop> {
    if (this.#workers.has(queue)) throw new Error(`The queue "${queue}" already has a worker.`);
    const worker = new QueueWorker(this.#store, this.#logger, queue, concurrency, handle);
    this.#workers.set(queue, worker);
    return async () => {
      await worker.stop();
      if (this.#workers.get(queue) === worker) this.#workers.delete(queue);
    };
  }

  async close(): Promise<void> {
    await Promise.all([...this.#workers.values()].map((worker) => worker.stop()));
  }
}

class QueueWorker {
  readonly #store: Store;
  readonly #logger: Logger;
  readonly #queue: string;
  readonly #concurrency: number;
  readonly #handle: Handler;
  readonly #running = new Map<string, Promise<void>>();
  readonly #loop: Promise<void>;
  #isStopping = false;
  wake: () => void = () => {};

  constructor(store: Store, logger: Logger, queue: string, concurrency: number, handle: Handler) {
    this.#store = store;
    this.#logger = logger;
    this.#queue = queue;
    this.#concurrency = concurrency;
    this.#handle = handle;
    this.#loop = this.#keepStarting();
  }

  async stop(): Promise<void> {
    this.#isStopping = true;
    this.wake();
    await this.#loop;
    await Promise.all(this.#running.values());
  }

  async #keepStarting(): Promise<void> {
    while (!this.#isStopping) {
      // Create this before the scan, so that a job scheduled during the scan still wakes the loop.
      const woken = new Promise<void>((resolve) => {
        this.wake = resolve;
      });
      const waitMs = await this.#startDueJobs().catch((error) => {
        this.#logger.warn({ err: error, queue: this.#queue }, 'Could not read the jobs that are due');
        return AFTER_FAILURE_MS;
      });
      const timer = setTimeout(this.wake, Math.min(waitMs, LONGEST_WAIT_MS));
      await woken;
      clearTimeout(timer);
    }
  }

  /** Starts the jobs that are due. Resolves to how long to wait before looking again, unless woken sooner. */
  async #startDueJobs(): Promise<number> {
    // A job that ends during the scan may still show in it.
    const wereRunning = new Set(this.#running.keys());
    if (wereRunning.size >= this.#concurrency) return LONGEST_WAIT_MS;
    const prefix = this.#queue + KEY_SEPARATOR;
    for (const row of await this.#store.scan(AGENDA, { prefix, limit: this.#concurrency })) {
      if (this.#isStopping || this.#running.size >= this.#concurrency) break;
      const job = readJob(prefix, row);
      if (wereRunning.has(job.id)) continue;
      if (job.dueAtMs > Date.now()) return job.dueAtMs - Date.now();
      const run = this.#run(job).then(() => {
        this.#running.delete(job.id);
        this.wake();
      });
      this.#running.set(job.id, run);
    }
    return LONGEST_WAIT_MS;
  }

  async #run(job: Job): Promise<void> {
    const queue = this.#queue;
    let dueAtMs: number | undefined;
    try {
      dueAtMs = await this.#handle(job);
    } catch (error) {
      this.#logger.warn({ err: error, queue }, 'A job failed and will run again');
      dueAtMs = Date.now() + AFTER_FAILURE_MS;
    }
    const oldKey = agendaKey(queue, job);
    const newKey = dueAtMs === undefined ? undefined : agendaKey(queue, { ...job, dueAtMs });
    if (newKey === oldKey) return;
    try {
      await this.#store.write([
        { table: AGENDA, key: oldKey, value: null },
        newKey === undefined
          ? { table: IDS, key: idKey(queue, job), value: null }
          : { table: AGENDA, key: newKey, value: job.payload },
      ]);
    } catch (error) {
      this.#logger.warn({ err: error, queue }, 'Could not save the end of a job, which will run again');
      await sleep(AFTER_FAILURE_MS);
    }
  }
}

function idKey(queue: string, job: Job): string {
  return queue + KEY_SEPARATOR + job.id;
}

function agendaKey(queue: string, job: Job): string {
  const dueAtMs = Math.min(Math.max(Math.ceil(job.dueAtMs), 0), Number.MAX_SAFE_INTEGER);
  return queue + KEY_SEPARATOR + String(dueAtMs).padStart(TIME_DIGITS, '0') + job.id;
}

function readJob(prefix: string, { key, value }: Row): Job {
  const idStart = prefix.length + TIME_DIGITS;
  return { id: key.slice(idStart), dueAtMs: Number(key.slice(prefix.length, idStart)), payload: value };
}
