import { setTimeout as sleep } from 'node:timers/promises';
import type { Redis } from 'ioredis';
import type { Logger } from 'pino';
import type { ClusterSettings } from '../../../../schemas/settings.ts';
import type { Log } from '../../../ports/log.ts';
import { TRANSIENT_TABLES } from '../../../ports/store.ts';
import { nudge } from '../../../stream/driver.ts';
import { redisKey } from '../redis-connection.ts';
import { LOGGED_HEAD_FIELDS } from '../redis-store/scripts.ts';
import { applyChanges } from './apply-changes.ts';
import type { Run } from './lease.ts';
import { type Change, type Piece, RoundReader } from './rounds.ts';

const NAMES_PER_SCRIPT = 2000;
/** FLUSHALL takes the lease away from a process that may be writing a round. This lets that round land. */
const SETTLE_MS = 500;

export interface Servers {
  redis: Redis;
  log: Pick<Log, 'append' | 'follow' | 'partitionCount'>;
  /** Of the changelog topic. */
  endOffset(): Promise<number>;
  settings: ClusterSettings;
  logger: Logger;
}

/**
 * Reads what the topic holds past the offset that Redis knows, under the lease. A round that Redis never took is one
 * that it has lost, and is applied. The keys of any other are copied again, since its values may be stale, and
 * compaction would keep them.
 */
export class CatchUp {
  /** Set if the round that was named follows on from what Redis holds, so that it can be acknowledged. */
  isRoundLogged = false;
  /** The offset to read next. */
  offset = 0;
  readonly #servers: Servers;
  readonly #run: Run;
  readonly #roundId: string | undefined;
  #number = 0;
  #takenIds = new Set<string>();
  #isTopicBehind = false;
  #restoredCount = 0;
  /** Rounds are mostly small, so they are applied many at a time. */
  #unapplied: Change[][] = [];

  constructor(servers: Servers, run: Run, roundId?: string) {
    this.#servers = servers;
    this.#run = run;
    this.#roundId = roundId;
  }

  /** Resolves to Redis's epoch. `leastEnd` is an offset that the topic is known to have reached. */
  async complete(leastEnd = 0): Promise<string> {
    const { endOffset, logger } = this.#servers;
    const [offset, number, ids] = await this.#run<[number, number, Buffer[]]>('changelogPlace', [], []);
    this.#number = number;
    this.#takenIds = new Set(ids.map(String));
    const end = await endOffset();
    // It has lost records, or has had none, as at an upgrade.
    this.#isTopicBehind = end < Math.max(offset, leastEnd) || (offset < 0 && end === 0);
    if (this.#isTopicBehind) await this.#copyAllAgain();
    else if (offset < 0) await sleep(SETTLE_MS);
    this.offset = this.#isTopicBehind ? 0 : Math.max(offset, 0);
    if (this.offset < end) await this.#readToEnd(new RoundReader(offset < 0 ? undefined : this.offset));
    // Otherwise `geofence` seems to have no lag, and dispatch takes a courier whose row has yet to return for erased.
    if (this.#restoredCount > 0) await nudge(this.#servers.log, 'positions');
    const epoch = await this.#run<Buffer>('changelogOpen', [], [this.offset, this.#number]);
    if (this.#restoredCount > 0) logger.warn(`Restored ${this.#restoredCount} values in Redis from Kafka`);
    return String(epoch);
  }

  async #readToEnd(reader: RoundReader): Promise<void> {
    let failure: unknown;
    const take = async (pieces: Iterable<Piece>): Promise<void> => {
      for (const piece of pieces) await this.#take(piece);
      await applyChanges(this.#run, this.#servers.settings, this.#unapplied.splice(0).flat());
    };
    let taking = Promise.resolve();
    const follower = await this.#servers.log.follow({
      topic: 'changelog',
      from: [this.offset],
      handle: ({ records }): Promise<void> => {
        if (failure) return taking;
        this.offset = records[records.length - 1].offset + 1;
        // The follower would hand over a failed batch again, to a reader that has moved on.
        taking = take(reader.read(records)).catch((error) => {
          failure = error;
          void follower.stop();
        });
        return taking;
      },
    });
    await follower.catchUp().catch((error) => {
      failure ??= error;
    });
    await follower.stop();
    await taking;
    if (failure) throw failure;
    await take(reader.finish());
  }

  async #take(piece: Piece): Promise<void> {
    const isNext = piece.kind === 'whole' && piece.number > this.#number;
    if (isNext) this.#number = piece.number;
    const isLost = isNext ? !this.#takenIds.has(piece.id) : piece.kind === 'compacted';
    if (isLost && !this.#isTopicBehind) {
      if (this.#restoredCount === 0) {
        this.#servers.logger.warn('Redis has lost data. It is being rebuilt from Kafka');
        await this.#run('changelogShut', [], []);
      }
      this.#restoredCount += piece.changes.length;
      this.#unapplied.push(piece.changes);
    } else if (isNext && piece.id === this.#roundId) this.isRoundLogged = true;
    else await this.#postpone(piece.changes.map(({ name }) => name));
  }

  async #copyAllAgain(): Promise<void> {
    const { redis, settings } = this.#servers;
    const prefix = redisKey(settings, '');
    const count = NAMES_PER_SCRIPT;
    for await (const keys of redis.scanStream({ match: `${prefix}[rs]*`, count })) {
      for (const key of keys as string[]) {
        const source = key.slice(prefix.length);
        const postpone = (fields: readonly string[]): Promise<void> =>
          this.#postpone(fields.map((field) => `${source}/${field}`));
        if (source.startsWith('state:head:')) await postpone(LOGGED_HEAD_FIELDS);
        else if (source.startsWith('state:vehicles:')) {
          for await (const ids of redis.sscanStream(key, { count })) await postpone(ids);
        } else if (
          /^(rows|state:entries):/.test(source) &&
          !TRANSIENT_TABLES.some((table) => source === `rows:${table}`)
        ) {
          for await (const pairs of redis.hscanStream(key, { count }))
            await postpone((pairs as string[]).filter((_, index) => index % 2 === 0));
        }
      }
    }
  }

  async #postpone(names: readonly string[]): Promise<void> {
    for (let start = 0; start < names.length; start += NAMES_PER_SCRIPT)
      await this.#run('changelogPostpone', [], names.slice(start, start + NAMES_PER_SCRIPT));
  }
}
