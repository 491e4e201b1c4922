import type { ClusterSettings } from '../../../../schemas/settings.ts';
import { finishWithin } from '../../../concurrency/deadline.ts';
import type { Row, RowChange, RowRange } from '../../../ports/store.ts';
import type { Changelog } from '../changelog/changelog.ts';
import { redisKey } from '../redis-connection.ts';
import type { Argument } from '../redis-scripts.ts';

/** No UTF-8 text holds this byte, so it sorts after every key that a prefix starts. */
const PAST_ALL_TEXT = Buffer.from([0xff]);
/** A write that Kafka does not take in this time stands all the same. Redis remembers that it has yet to be copied. */
const MAX_LOG_WAIT_MS = 1000;

/** A table is a hash of its rows, and a sorted set that keeps their keys in order. */
export class Tables {
  readonly #changelog: Changelog;
  readonly #settings: ClusterSettings;

  constructor(changelog: Changelog, settings: ClusterSettings) {
    this.#changelog = changelog;
    this.#settings = settings;
  }

  async get(table: string, keys: readonly string[]): Promise<(string | undefined)[]> {
    if (keys.length === 0) return [];
    const values = await this.#changelog.run<(Buffer | null)[]>(
      'storeGet',
      keysOf(this.#settings, table),
      keys,
    );
    return values.map((value) => value?.toString());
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
    const rows = await this.#changelog.run<Buffer[][]>('storeScan', keysOf(this.#settings, table), [
      ...range,
      limit,
    ]);
    return rows.map(([key, value]) => ({ key: String(key), value: String(value) }));
  }

  async write(changes: readonly RowChange[]): Promise<boolean> {
    if (changes.length === 0) return true;
    const keys: string[] = [];
    const args: Argument[] = [];
    addRowChanges(this.#settings, changes, keys, args);
    const outcome = await this.#changelog.run<number>('storeWrite', keys, args, (answer) =>
      answer === 2 ? finishWithin(MAX_LOG_WAIT_MS, this.#changelog.flush()) : undefined,
    );
    return outcome > 0;
  }
}

/** Adds changes to a script's keys and arguments, in the form that scripts.ts reads. */
export function addRowChanges(
  settings: ClusterSettings,
  changes: readonly RowChange[],
  keys: string[],
  args: Argument[],
): void {
  const places = new Map<string, number>();
  for (const { table, key, value, expected } of changes) {
    // Lua counts from 1.
    if (!places.has(table)) places.set(table, keys.push(...keysOf(settings, table)) - 1);
    args.push(
      places.get(table) as number,
      key,
      marked(value),
      expected === undefined ? '' : marked(expected),
    );
  }
}

function keysOf(settings: ClusterSettings, table: string): [rows: string, order: string] {
  return [redisKey(settings, 'rows', table), redisKey(settings, 'row-order', table)];
}

function marked(value: string | null): string {
  return value === null ? '-' : `=${value}`;
}
