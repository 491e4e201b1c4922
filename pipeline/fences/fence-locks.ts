import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { crc32 } from 'node:zlib';
import { KEY_SEPARATOR, NO_OWNER } from '../../schemas/keys.ts';
import { Refusal } from '../../schemas/refusal.ts';
import type { Store } from '../ports/store.ts';
import type { Context } from '../stream/context.ts';

const TABLE = 'fence-locks';
/** Fences share this many locks, so a save of 100,000 fences writes no more rows than this. */
const LOCK_COUNT = 256;
/** The locks of a process that died are free after this long. A living process renews its own. */
const LEASE_MS = 10_000;
const RENEWAL_MS = 2000;
const MAX_WAIT_MS = 30_000;
const RETRY_MS = 20;

/**
 * Runs a task while no other task, in any process, holds the lock of one of these fences. The log cannot append on
 * a condition, so without a lock two saves could both see the version that they expect, and both be written.
 */
export async function withFenceLocks<Result>(
  { runtime, logger }: Pick<Context, 'runtime' | 'logger'>,
  fences: readonly { owner?: string; id: string }[],
  task: () => Promise<Result>,
): Promise<Result> {
  const numbers = fences.map(({ owner = NO_OWNER, id }) => crc32(owner + KEY_SEPARATOR + id) % LOCK_COUNT);
  const lease = new Lease(runtime.store);
  const warn = (error: unknown): void => logger.warn({ err: error }, "A fence's lock could not be written");
  const renewing = setInterval(() => lease.renew().catch(warn), RENEWAL_MS);
  try {
    // Everyone takes locks in the same order, so no two tasks can wait for each other.
    const wanted = [...new Set(numbers)].map(String).sort();
    const deadlineMs = Date.now() + MAX_WAIT_MS;
    while (!(await lease.take(wanted))) {
      if (Date.now() > deadlineMs) {
        const cause = `Other changes to fences have held this one up for ${MAX_WAIT_MS / 1000} s`;
        throw new Refusal('busy', `${cause}, so it was not made. Try again shortly.`);
      }
      await sleep(RETRY_MS * (0.5 + Math.random()));
    }
    return await task();
  } finally {
    clearInterval(renewing);
    // A lock that cannot be released runs out by itself, and the task's result stands.
    await lease.release().catch(warn);
  }
}

/**
 * A lock that runs out much later than a new one would was left before the clock was set back, as happens when a
 * machine starts again after a power cut. Waiting for it could take hours.
 */
function isHeld(value: string | undefined): boolean {
  const leftMs = Number.parseInt(value ?? '0', 10) - Date.now();
  return leftMs > 0 && leftMs <= 2 * LEASE_MS;
}

/** The locks that one task holds. Each is a row that says when it runs out, and whose it is. */
class Lease {
  readonly #store: Store;
  readonly #holder = randomUUID();
  /** The value of each row that is ours. */
  readonly #held = new Map<string, string>();
  #lastWrite: Promise<unknown> = Promise.resolve();

  constructor(store: Store) {
    this.#store = store;
  }

  /** Takes the wanted locks up to the first that someone else holds. True once it has them all. */
  async take(wanted: string[]): Promise<boolean> {
    const missing = wanted.filter((key) => !this.#held.has(key));
    if (missing.length === 0) return true;
    const values = await this.#store.get(TABLE, missing);
    const firstBusy = values.findIndex(isHeld);
    const free = firstBusy < 0 ? missing : missing.slice(0, firstBusy);
    const rows = new Map(free.map((key, index) => [key, values[index] ?? null]));
    return (await this.#write(rows, this.#nextValue())) && firstBusy < 0;
  }

  renew(): Promise<boolean> {
    return this.#write(this.#held, this.#nextValue());
  }

  release(): Promise<boolean> {
    return this.#write(this.#held, null);
  }

  #nextValue(): string {
    return `${Date.now() + LEASE_MS} ${this.#holder}`;
  }

  /** One write at a time, since each expects what the one before it left. */
  #write(rows: ReadonlyMap<string, string | null>, value: string | null): Promise<boolean> {
    const written = this.#lastWrite.then(async () => {
      const changes = [...rows].map(([key, expected]) => ({ table: TABLE, key, value, expected }));
      if (changes.length === 0 || !(await this.#store.write(changes))) return false;
      if (value !== null) for (const { key } of changes) this.#held.set(key, value);
      return true;
    });
    this.#lastWrite = written.catch(() => {});
    return written;
  }
}
