import { isDeepStrictEqual } from 'node:util';
import type { Batch, Follower, LogRecord, LostEnd, OutgoingRecord } from '../../../ports/log.ts';

/** Of the latest records, which can be put back. */
const MAX_KEPT_BYTES = 16 * 2 ** 20;
const BYTES_PER_RECORD = 200;
const RETRY_DELAY_MS = 1000;
/** Deletes nothing, and takes up an offset. */
const FILLER = { key: 'filler', value: null };

type KeyedValue = Pick<OutgoingRecord, 'key' | 'value'>;

/** A key that was lost, or written at a reused offset. */
interface Unrestored {
  /** The last must stand. Another process may write an earlier one again, just after an edit, and that is no edit. */
  values: LogRecord['value'][];
  /** Whether the last value is the key's latest record, above the lost offsets. */
  stands: boolean;
}

interface Followed {
  handle(batch: Batch): void | Promise<void>;
  onLoss(loss: LostEnd): void;
}

/**
 * Follows the catalogue, whose offsets are versions and so must only rise. If the brokers lose its end, it fills the
 * lost offsets, and then writes again both the lost records and the new ones that had taken their offsets.
 */
export async function followRestoring(
  handle: Followed['handle'],
  follow: (followed: Followed) => Promise<Follower>,
  append: (records: KeyedValue[]) => Promise<void>,
): Promise<Follower> {
  const recent = new RecentRecords();
  const unrestored = new Map<string, Unrestored>();
  /** No offset below this is handed over again. */
  let floor = 0;
  let nextOffset = 0;
  let restoring: Promise<void> | undefined;
  let isStopped = false;

  const isWhole = (): boolean => unrestored.size === 0 && nextOffset >= floor;

  function note({ key, value, offset }: LogRecord): void {
    if (key === null || key === FILLER.key) return;
    const known = unrestored.get(key);
    if (offset < floor) unrestored.set(key, { values: [...(known?.values ?? []), value], stands: false });
    else if (known) {
      if (!known.values.some((each) => isDeepStrictEqual(each, value))) known.values.push(value);
      known.stands = isDeepStrictEqual(known.values.at(-1), value);
    }
  }

  async function restore(): Promise<void> {
    for (;;) {
      await follower.catchUp();
      const filling = new Array(Math.max(0, floor - nextOffset)).fill(FILLER);
      const missing = [...unrestored].flatMap(([key, { values, stands }]) =>
        stands ? [] : { key, value: values[values.length - 1] },
      );
      if (filling.length + missing.length === 0) break;
      await append(filling.length > 0 ? filling : missing);
    }
    unrestored.clear();
  }

  function restoreOnce(): Promise<void> {
    restoring ??= restore().finally(() => {
      restoring = undefined;
    });
    return restoring;
  }

  function keepRestoring(): void {
    if (!isStopped) restoreOnce().catch(() => setTimeout(keepRestoring, RETRY_DELAY_MS).unref());
  }

  const follower = await follow({
    async handle({ partition, records }): Promise<void> {
      const fresh = records.filter(({ offset }) => offset >= floor);
      if (fresh.length > 0) await handle({ partition, records: fresh });
      for (const record of records) {
        note(record);
        recent.add(record);
        nextOffset = record.offset + 1;
      }
    },
    onLoss({ fromOffset, toOffset }): void {
      floor = Math.max(floor, toOffset);
      recent.takeFrom(fromOffset).forEach(note);
      nextOffset = fromOffset;
      keepRestoring();
    },
  });
  return {
    startOffsets: follower.startOffsets,
    async catchUp(): Promise<void> {
      await follower.catchUp();
      if (!isWhole()) await restoreOnce();
    },
    stop(): Promise<void> {
      isStopped = true;
      return follower.stop();
    },
  };
}

class RecentRecords {
  #records: LogRecord[] = [];
  #bytes = 0;

  add(record: LogRecord): void {
    this.#records.push(record);
    this.#bytes += sizeOf(record);
    if (this.#bytes < 2 * MAX_KEPT_BYTES) return;
    let count = 0;
    while (this.#bytes - sizeOf(this.#records[count]) >= MAX_KEPT_BYTES)
      this.#bytes -= sizeOf(this.#records[count++]);
    this.#records.splice(0, count);
  }

  takeFrom(offset: number): LogRecord[] {
    const taken = this.#records.splice(this.#records.findLastIndex((record) => record.offset < offset) + 1);
    for (const record of taken) this.#bytes -= sizeOf(record);
    return taken;
  }
}

function sizeOf({ value }: LogRecord): number {
  return BYTES_PER_RECORD + (value?.length ?? 0);
}
