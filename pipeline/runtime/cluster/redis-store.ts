import { randomUUID } from 'node:crypto';
import type { Redis } from 'ioredis';
import type { ClusterSettings } from '../../../schemas/settings.ts';
import type { Log, OutgoingRecord } from '../../ports/log.ts';
import type { Claim, Row, RowChange, RowRange, Step, Store } from '../../ports/store.ts';
import { type Entries, EntriesWriter } from '../../stream/entries.ts';
import type { ReadMark } from '../../stream/read-mark.ts';
import type { Changelog } from './changelog/changelog.ts';
import type { Argument } from './redis-scripts.ts';
import { partitionKeys } from './redis-store/keys.ts';
import { packOutbox, unpackOutbox } from './redis-store/outbox.ts';
import { stateArguments } from './redis-store/state-changes.ts';
import { addRowChanges, Tables } from './redis-store/tables.ts';

const KEYS_PER_READ = 2000;

type Head = [offset: Buffer | null, logId: Buffer | null, outbox: Buffer | null, mark: Buffer | null];

/** Where outputs go. Its id changes if it is lost and made anew, and offsets saved under another id are ignored. */
export interface OutputLog extends Pick<Log, 'append'> {
  readonly id: string;
}

/** Workers' state and small tables, in Redis. redis-store/scripts.ts says what each key holds. */
export class RedisStore implements Store {
  readonly #redis: Redis;
  readonly #settings: ClusterSettings;
  readonly #log: OutputLog;
  readonly #changelog: Changelog;
  readonly #tables: Tables;

  constructor(redis: Redis, settings: ClusterSettings, log: OutputLog, changelog: Changelog) {
    this.#redis = redis;
    this.#settings = settings;
    this.#log = log;
    this.#changelog = changelog;
    this.#tables = new Tables(changelog, settings);
  }

  async claim(worker: string, partition: number, restore: (entries: Entries) => void): Promise<Claim> {
    const changelog = this.#changelog;
    const stateKeys = partitionKeys(this.#settings, worker, partition);
    const [head, entries, vehicles, vehicleRows] = stateKeys;
    const id = randomUUID();
    // The commit that left an outbox may have been waiting for the changelog.
    const [offset, logId, outbox, savedMark] = await changelog.run<Head>(
      'storeClaim',
      [head],
      [id],
      (found) => (found[2]?.length ? changelog.flush() : undefined),
    );
    if (outbox?.length) await this.#publish(unpackOutbox(outbox), head, id, 0);
    // These take many reads. If another worker changes the state meanwhile, it has voided this claim first.
    for await (const pairs of this.#redis.hscanBufferStream(entries, { count: KEYS_PER_READ }))
      restore(entriesOf(pairs));
    for await (const ids of this.#redis.sscanBufferStream(vehicles, { count: KEYS_PER_READ })) {
      const values = ids.length > 0 ? await this.#redis.hmgetBuffer(vehicleRows, ...ids) : [];
      restore(entriesOf(values.flatMap((value, index) => (value ? [ids[index], value] : []))));
    }

    const hasOffset = offset !== null && String(logId) === this.#log.id;
    let commits = 0;
    let isVoid = false;
    const commit = async (step: Step, nextOffset: number, mark?: ReadMark): Promise<boolean> => {
      if (isVoid) return false;
      // It stays void until the outputs are out. A later commit would overwrite an outbox that was never published.
      isVoid = true;
      const { outputs, rows = [] } = step;
      // Any other commit can be made again from the input, starting at an offset that the changelog has.
      const isUrgent =
        (!hasOffset && commits === 0) ||
        (step.isUnrepeatable && outputs.length + step.entries.keys.length > 0);
      const keys = [...stateKeys];
      const args: Argument[] = [
        id,
        commits,
        commits + 1,
        nextOffset,
        this.#log.id,
        outputs.length > 0 ? packOutbox(outputs) : '',
        mark ? JSON.stringify(mark) : '',
        isUrgent ? 'urgent' : '',
        ...stateArguments(step),
      ];
      addRowChanges(this.#settings, rows, keys, args);
      const isSaved = await changelog.run<number>('storeCommit', keys, args, (answer) =>
        answer === 2 || (answer && isUrgent) ? changelog.flush() : undefined,
      );
      if (!isSaved) return false;
      commits++;
      if (outputs.length > 0) await this.#publish(outputs, head, id, commits);
      isVoid = false;
      return true;
    };
    if (!hasOffset) return { nextOffset: undefined, commit };
    const mark = savedMark?.length ? JSON.parse(String(savedMark)) : undefined;
    return { nextOffset: Number(offset), mark, commit };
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

  onRecovery(listener: () => void): () => void {
    return this.#changelog.onRecovery(listener);
  }

  async #publish(
    outbox: readonly OutgoingRecord[],
    head: string,
    claimId: string,
    commits: number,
  ): Promise<void> {
    await this.#log.append(outbox);
    // Nothing waits for this. If it is lost, the next claim publishes the same records again, with the same ids.
    this.#changelog.run('storeDrain', [head], [claimId, commits]).catch(() => {});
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
