import type { Redis } from 'ioredis';
import type { ClusterSettings } from '../../../../schemas/settings.ts';
import type { Row, RowChange, RowRange } from '../../../ports/store.ts';
import { redisKey } from '../redis-connection.ts';
import type { Argument } from '../redis-scripts.ts';
import type { RunStoreScript } from './scripts.ts';

/** No UTF-8 text holds this byte, so it sorts after every key that a prefix starts. */
const PAST_ALL_TEXT = Buffer.from([0xff]);

/** A table is a hash of its rows, and a sorted set that keeps their keys in order. */
export class Tables {
  readonly #redis: Redis;
  readonly #run: RunStoreScript;
  readonly #settings: ClusterSettings;

  constructor(redis: Redis, run: RunStoreScript, settings: ClusterSettings) {
    this.#redis = redis;
    this.#run = run;
    this.#settings = settings;
  }

  async get(table: string, keys: readonly string[]): Promise<(string | undefined)[]> {
    if (keys.length === 0) return [];
    const values = (await this.#redis.call('HMGET', [this.#keysOf(table)[0], ...keys])) as (string | null)[];
    return values.map((value) => value ?? undefined);
  }

  async scan(table: string, { prefix, after, descending, limit }: RowRange): Promise<Row[]> {
    const first = Buffer.from(prefix);
    const past = Buffer.concat([first, PAST_ALL_TEXT]);
    const cursor = after === undefined ? undefined : Buffer.from(after);
    const bound = (sign: '[' | '(', key: Buffer): Buffer => Buffer.concat([Buffer.from(sign), key]);
    const range = descending
      ? ['ZREVRANGEBYLEX', bound('(', cursor && cursor.compare(past) < 0 ? cursor : past), bound('[', first)]
      : [
          'ZRANGEBYLEX',
          cursor && cursor.compare(first) >= 0 ? bound('(', cursor) : bound('[', first),
          bound('(', past),
        ];
    const rows = await this.#run<Buffer[][]>('storeScan', this.#keysOf(table), [...range, limit]);
    return rows.map(([key, value]) => ({ key: String(key), value: String(value) }));
  }

  async write(changes: readonly RowChange[]): Promise<boolean> {
    if (changes.length === 0) return true;
    const keys: string[] = [];
    const args: Argument[] = [];
    this.addChanges(changes, keys, args);
    return (await this.#run<number>('storeWrite', keys, args)) === 1;
  }

  /** Adds changes to a script's keys and arguments, in the form that scripts.ts reads. */
  addChanges(changes: readonly RowChange[], keys: string[], args: Argument[]): void {
    const places = new Map<string, number>();
    for (const { table, key, value, expected } of changes) {
      // Lua counts from 1.
      if (!places.has(table)) places.set(table, keys.push(...this.#keysOf(table)) - 1);
      args.push(
        places.get(table) as number,
        key,
        marked(value),
        expected === undefined ? '' : marked(expected),
      );
    }
  }

  #keysOf(table: string): [rows: string, order: string] {
    return [redisKey(this.#settings, 'rows', table), redisKey(this.#settings, 'row-order', table)];
  }
}

function marked(value: string | null): string {
  return value === null ? '-' : `=${value}`;
}
