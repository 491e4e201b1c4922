import { randomUUID } from 'node:crypto';
import type { Redis } from 'ioredis';
import type { Logger } from 'pino';
import type { ClusterSettings } from '../../../schemas/settings.ts';
import type { Log, OutgoingRecord } from '../../ports/log.ts';
import type { Claim, Row, RowChange, RowRange, Step, Store } from '../../ports/store.ts';
import type { Entries } from '../../stream/entries.ts';
import { redisKey } from './redis-connection.ts';
import { Journal, type StateKeys } from './redis-store/journal.ts';
import { type Argument, defineScripts, type RunScript } from './redis-store/scripts.ts';
import { packChunk, packOutbox, unpackOutbox } from './redis-store/stored-forms.ts';
import { Tables } from './redis-store/tables.ts';

type Saved = [
  offset: Buffer | null,
  logId: Buffer | null,
  outbox: Buffer | null,
  snapshotChunks: number,
  journalChunks: number,
];

/** Where outputs go. Its id changes if it is lost and made anew, and offsets saved under another id are ignored. */
export interface Outlet extends Pick<Log, 'append'> {
  readonly id: string;
}

export class RedisStore implements Store {
  readonly #settings: ClusterSettings;
  readonly #log: Outlet;
  readonly #logger: Logger;
  readonly #run: RunScript;
  readonly #tables: Tables;

  constructor(redis: Redis, settings: ClusterSettings, log: Outlet, logger: Logger) {
    this.#settings = settings;
    this.#log = log;
    this.#logger = logger;
    this.#run = defineScripts(redis);
    this.#tables = new Tables(redis, this.#run, settings);
  }

  async claim(worker: string, partition: number, restore: (entries: Entries) => void): Promise<Claim> {
    const keys = this.#keysOf(worker, partition);
    const id = randomUUID();
    const [offset, logId, outbox, snapshotChunks, journalChunks] = await this.#run<Saved>(
      'storeClaim',
      [keys.head, keys.snapshot, keys.journal, keys.draft],
      [id],
    );
    if (outbox?.length) await this.#publish(unpackOutbox(outbox), keys, id, 0);
    const journal = new Journal(this.#run, keys, id, this.#logger);
    await journal.load(snapshotChunks, journalChunks, restore);

    let commits = 0;
    let isVoid = false;
    const commit = async ({ entries, rows = [], outputs }: Step, nextOffset: number): Promise<boolean> => {
      if (isVoid || journal.isOutOfStep) return false;
      // Until the outputs are out: a later commit would overwrite an outbox that was never published.
      isVoid = true;
      const chunk = entries.keys.length > 0 ? packChunk(entries) : '';
      const packed = outputs.length > 0 ? packOutbox(outputs) : '';
      const scriptKeys = [keys.head, keys.journal];
      const args: Argument[] = [id, commits, commits + 1, nextOffset, this.#log.id, packed, chunk];
      this.#tables.addChanges(rows, scriptKeys, args);
      if ((await this.#run<number>('storeCommit', scriptKeys, args)) === 0) return false;
      commits++;
      journal.noteCommit(entries, chunk.length);
      if (outputs.length > 0) await this.#publish(outputs, keys, id, commits);
      isVoid = false;
      return true;
    };
    return { nextOffset: offset && String(logId) === this.#log.id ? Number(offset) : undefined, commit };
  }

  get(table: string, keys: readonly string[]): Promise<(string | undefined)[]> {
    return this.#tables.get(table, keys);
  }

  scan(table: string, range: RowRange): Promise<Row[]> {
    return this.#tables.scan(table, range);
  }

  write(changes: readonly RowChange[]): Promise<boolean> {
    return this.#tables.write(changes);
  }

  async #publish(
    outbox: readonly OutgoingRecord[],
    keys: StateKeys,
    claimId: string,
    commits: number,
  ): Promise<void> {
    await this.#log.append(outbox);
    // Nothing waits for this. If it is lost, the next claim publishes the same records again, with the same ids.
    this.#run('storeDrain', [keys.head], [claimId, commits]).catch(() => {});
  }

  #keysOf(worker: string, partition: number): StateKeys {
    const keyOf = (part: string): string => redisKey(this.#settings, 'state', part, partition, worker);
    return {
      head: keyOf('head'),
      snapshot: keyOf('snapshot'),
      journal: keyOf('journal'),
      draft: keyOf('draft'),
    };
  }
}
