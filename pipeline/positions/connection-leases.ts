import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Context } from '../stream/context.ts';
import type { Connection, OpenConnection, SourceState } from './connections.ts';

export const RENEW_MS = 1000;
const TABLE = 'source-leases';
const MAX_LEASES = 1000;
/** What a lease says is believed for this long after it was renewed. */
const FRESH_MS = 3000;
/** Then another process takes the connection over. */
const LEASE_MS = 10_000;
/** A lease that this process's settings do not name counts for this long, in case those of others still do. */
const FORGOTTEN_MS = 5 * 60_000;
const MAX_RELEASE_MS = 2000;
const NOT_HELD = 'No process reads it. Check that a process with its settings runs the role ingest.';

interface Lease extends SourceState {
  /** Absent once it has been given up. */
  holder?: string;
  renewedAtMs: number;
}

/** Leases are timed by when this process saw them change, so that clocks need not agree. */
interface Sighting {
  value: string | null;
  lease?: Lease;
  sinceMs: number;
  isFirst: boolean;
}

/**
 * Shares connections among the processes that run `ingest`. A holder writes each connection's state in its lease,
 * where the ticker and the API read it, whichever process they run in.
 */
export class ConnectionLeases {
  readonly #context: Context;
  readonly #connections: Map<string, Connection>;
  readonly #holder = randomUUID();
  readonly #open = new Map<string, OpenConnection>();
  readonly #seen = new Map<string, Sighting>();
  #isReleased = false;

  constructor(context: Context, connections: readonly Connection[]) {
    this.#context = context;
    this.#connections = new Map(connections.map((one) => [`${one.source}/${one.number}`, one]));
    for (const key of this.#connections.keys()) this.#see(key, null);
  }

  states(): SourceState[] {
    return [...this.#seen].flatMap(([key, { lease, sinceMs, isFirst }]): SourceState | [] => {
      const connection = this.#connections.get(key);
      if (!connection && Date.now() - (lease?.renewedAtMs ?? 0) > FORGOTTEN_MS) return [];
      const { source } = (connection ?? lease) as SourceState;
      const open = this.#open.get(key);
      if (open) return { source, ...open.state() };
      const ageMs = performance.now() - sinceMs;
      if (ageMs > LEASE_MS + FRESH_MS) return { source, problem: NOT_HELD };
      const isFresh = !isFirst && ageMs < FRESH_MS;
      return { source, sinceMs: isFresh ? lease?.sinceMs : undefined, problem: lease?.problem };
    });
  }

  /** Renews this process's leases. It takes only one more at a time, which leaves the rest to other processes. */
  async round(): Promise<void> {
    const { runtime, settings } = this.#context;
    const rows = await runtime.store.scan(TABLE, { prefix: '', limit: MAX_LEASES });
    const values = new Map(rows.map(({ key, value }) => [key, value]));
    for (const key of new Set([...this.#seen.keys(), ...values.keys()]))
      this.#see(key, values.get(key) ?? null);
    if (!settings.roles.includes('ingest')) return;
    const keys = [...this.#connections.keys()];
    const added = keys.find((key) => this.#isFree(key)) ?? keys.find((key) => this.#isOneTooMany(key));
    for (const [key, connection] of this.#connections) {
      const isWanted = key === added || this.#holderOf(key) === this.#holder;
      const state = { ...this.#open.get(key)?.state(), holder: this.#holder };
      if (!(isWanted && !this.#isReleased && (await this.#write(key, state)))) await this.#close(key);
      else if (!this.#open.has(key)) this.#open.set(key, await connection.open(this.#context));
      if (this.#isReleased) await this.#close(key);
    }
  }

  /** Closes this process's connections, and lets others take them at once. It does not wait out an outage. */
  async release(lastRound: Promise<void>): Promise<void> {
    this.#isReleased = true;
    await Promise.all([...this.#open.keys()].map((key) => this.#close(key)));
    const freeing = lastRound.then(async () => {
      for (const key of this.#connections.keys()) {
        if (this.#holderOf(key) === this.#holder) await this.#write(key, {});
      }
    });
    // A lease that cannot be given up runs out.
    await Promise.race([freeing.catch(() => {}), sleep(MAX_RELEASE_MS, undefined, { ref: false })]);
  }

  #see(key: string, value: string | null): void {
    const before = this.#seen.get(key);
    if (before?.value === value) return;
    const lease = value === null ? undefined : JSON.parse(value);
    this.#seen.set(key, { value, lease, sinceMs: performance.now(), isFirst: !before?.lease });
  }

  #holderOf(key: string): string | undefined {
    return this.#seen.get(key)?.lease?.holder;
  }

  #isFree(key: string): boolean {
    return !this.#holderOf(key) || performance.now() - (this.#seen.get(key) as Sighting).sinceMs > LEASE_MS;
  }

  #isOneTooMany(key: string): boolean {
    const countOf = (holder?: string): number =>
      [...this.#connections.keys()].filter((other) => this.#holderOf(other) === holder).length;
    return countOf(this.#holderOf(key)) > countOf(this.#holder) + 1;
  }

  async #write(key: string, state: Partial<Lease>): Promise<boolean> {
    const { source } = this.#connections.get(key) as Connection;
    const value = JSON.stringify({ ...state, source, renewedAtMs: Date.now() } satisfies Lease);
    const expected = this.#seen.get(key)?.value ?? null;
    const isWritten = await this.#context.runtime.store.write([{ table: TABLE, key, value, expected }]);
    if (isWritten) this.#see(key, value);
    return isWritten;
  }

  async #close(key: string): Promise<void> {
    const open = this.#open.get(key);
    this.#open.delete(key);
    await open?.close();
  }
}
