import { randomUUID } from 'node:crypto';
import type { Redis } from 'ioredis';
import type { ClusterSettings } from '../../../schemas/settings.ts';
import type { Log, OutgoingRecord } from '../../ports/log.ts';
import type { Claim, Row, RowChange, RowRange, Step, Store } from '../../ports/store.ts';
import { type Entries, EntriesWriter } from '../../stream/entries.ts';
import type { ReadMark } from '../../stream/read-mark.ts';
import { vehicleKeys } from './redis-cells/scripts.ts';
import { redisKey } from './redis-connection.ts';
import { type Argument, defineScripts } from './redis-scripts.ts';
import { packOutbox, unpackOutbox } from './redis-store/outbox.ts';
import { type RunStoreScript, STORE_SCRIPTS } from './redis-store/scripts.ts';
import { stateArguments } from './redis-store/state-changes.ts';
import { Tables } from './redis-store/tables.ts';

const KEYS_PER_READ = 2000;

type Head = [offset: Buffer | null, logId: Buffer | null, outbox: Buffer | null, mark: Buffer | null];

/** Where outputs go. Its id changes if it is lost and made anew, and offsets saved under another id are ignored. */
export interface OutputLog extends Pick<Log, 'append'> {
  readonly id: string;
}

export function stateKey(settings: ClusterSettings, part: string, worker: string, partition: number): string {
  return redisKey(settings, 'state', part, partition, worker);
}

/** Workers' state and small tables, in Redis. redis-store/scripts.ts says what each key holds. */
export class RedisStore implements Store {
  readonly #redis: Redis;
  readonly #settings: ClusterSettings;
  readonly #log: OutputLog;
  readonly #run: RunStoreScript;
  readonly #tables: Tables;

  constructor(redis: Redis, settings: ClusterSettings, log: OutputLog) {
    this.#redis = redis;
    this.#settings = settings;
    this.#log = log;
    this.#run = defineScripts(redis, STORE_SCRIPTS);
    this.#tables = new Tables(redis, this.#run, settings);
  }

  async claim(worker: string, partition: number, restore: (entries: Entries) => void): Promise<Claim> {
    const stateKeys = ['head', 'entries', 'vehicles'].map((part) =>
      stateKey(this.#settings, part, worker, partition),
    );
    const [head, entries, vehicles] = stateKeys;
    const id = randomUUID();
    const [offset, logId, outbox, savedMark] = await this.#run<Head>('storeClaim', [head], [id]);
    if (outbox?.length) await this.#publish(unpackOutbox(outbox), head, id, 0);
    // These take many reads. If another worker changes the state meanwhile, it has voided this claim first.
    for await (const pairs of this.#redis.hscanBufferStream(entries, { count: KEYS_PER_READ }))
      restore(entriesOf(pairs));
    const [rows] = vehicleKeys(this.#settings);
    for await (const ids of this.#redis.sscanBufferStream(vehicles, { count: KEYS_PER_READ })) {
      const values = ids.length > 0 ? await this.#redis.hmgetBuffer(rows, ...ids) : [];
      restore(entriesOf(values.flatMap((value, index) => (value ? [ids[index], value] : []))));
    }

    let commits = 0;
    let isVoid = false;
    const commit = async (step: Step, nextOffset: number, mark?: ReadMark): Promise<boolean> => {
      if (isVoid) return false;
      // It stays void until the outputs are out. A later commit would overwrite an outbox that was never published.
      isVoid = true;
      const { outputs, rows = [] } = step;
      const keys = [...stateKeys, ...vehicleKeys(this.#settings)];
      const packed = outputs.length > 0 ? packOutbox(outputs) : '';
      const args: Argument[] = [
        id,
        commits,
        commits + 1,
        nextOffset,
        this.#log.id,
        packed,
        mark ? JSON.stringify(mark) : '',
        ...stateArguments(step),
      ];
      this.#tables.addChanges(rows, keys, args);
      if ((await this.#run<number>('storeCommit', keys, args)) === 0) return false;
      commits++;
      if (outputs.length > 0) await this.#publish(outputs, head, id, commits);
      isVoid = false;
      return true;
    };
    if (!offset || String(logId) !== this.#log.id) return { nextOffset: undefined, commit };
    return {
      nextOffset: Number(offset),
      mark: savedMark?.length ? JSON.parse(String(savedMark)) : undefined,
      commit,
    };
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
    head: string,
    claimId: string,
    commits: number,
  ): Promise<void> {
    await this.#log.append(outbox);
    // Nothing waits for this. If it is lost, the next claim publishes the same records again, with the same ids.
    this.#run('storeDrain', [head], [claimId, commits]).catch(() => {});
  }
}

/** Takes keys and values in turn. */
function entriesOf(pairs: readonly Buffer[]): Entries {
  const writer = new EntriesWriter();
  for (let at = 0; at < pairs.length; at += 2) {
    writer.bytes(pairs[at + 1]);
    writer.end(pairs[at].toString());
  }
  return writer.finish();
}
