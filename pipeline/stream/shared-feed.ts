import type { Topic } from '../../schemas/topics.ts';
import { Pacer } from '../concurrency/pacer.ts';
import type { Batch, Follower, Log, LogRecord, Stop } from '../ports/log.ts';

const STEPS_PER_ITEM = 5;
const STEPS_PER_RECORD = 256;

/** For each partition, the record to read next and how many of its items were already sent. */
export type Place = { offset: number; sentItems: number }[];

/** How a topic's records are read. */
export interface FeedFormat<Item> {
  topic: Topic;
  itemsOf(record: LogRecord): FeedItems<Item> | undefined;
  /** The keys under which the readers that may want an item are filed. */
  keysOf(item: Item): string[];
}

interface FeedItems<Item> {
  count: number;
  /** It may refill one object. */
  at(index: number): Item;
  /** All keys of all the items, and perhaps others. With it, a record that no reader wants is passed over whole. */
  keys?(): Iterable<string>;
}

export interface FeedReader<Item> {
  /** No item may have two of them. */
  keys: readonly string[];
  /** `place` is just after the item. A reader that is behind returns a promise, and gets no more until it resolves. */
  take(item: Item, offset: number, place: Place): void | Promise<void>;
  /** Some records were no longer in the log. */
  onGap(): void | Promise<void>;
  /** The log could not be read, and nothing more will come. */
  onFault?(): void;
}

/** One follower of the topic, and the readers that it serves. */
interface Cursor<Item> {
  place: Place;
  readers: Set<FeedReader<Item>>;
  byKey: Map<string, Set<FeedReader<Item>>>;
  follower: Promise<Follower>;
  isBusy: boolean;
}

const feeds = new WeakMap<Log, Partial<Record<Topic, unknown>>>();

/**
 * Serves a topic to any number of streams. Those that keep up share one follower, and an item costs nothing for a
 * stream that is not filed under its keys. A stream that resumes or falls behind has its own until it has caught up.
 */
export class SharedFeed<Item> {
  readonly #log: Log;
  readonly #format: FeedFormat<Item>;
  readonly #cursorOf = new Map<FeedReader<Item>, Cursor<Item>>();
  /** The cursors that have one reader each. */
  readonly #behind = new Set<Cursor<Item>>();
  #shared: Cursor<Item> | undefined;

  /** A process has one for each topic. */
  static of<Item>(log: Log, format: FeedFormat<Item>): SharedFeed<Item> {
    const byTopic = feeds.get(log) ?? {};
    feeds.set(log, byTopic);
    byTopic[format.topic] ??= new SharedFeed(log, format);
    return byTopic[format.topic] as SharedFeed<Item>;
  }

  private constructor(log: Log, format: FeedFormat<Item>) {
    this.#log = log;
    this.#format = format;
  }

  /** Starts at the place, or else with what is appended from now on. */
  async read(reader: FeedReader<Item>, place?: Place): Promise<Stop> {
    const stop = async (): Promise<void> => this.#leave(reader);
    // The shared cursor stays open while any reader is known, including one that has yet to join it.
    this.#shared ??= this.#open('end');
    const shared = this.#shared;
    this.#cursorOf.set(reader, shared);
    try {
      const follower = await shared.follower;
      if (place && !isAt(shared, place)) await this.#goAlone(reader, place).follower;
      else {
        if (!place) await follower.catchUp();
        this.#join(reader, shared);
      }
    } catch (error) {
      await stop();
      throw error;
    }
    return stop;
  }

  #open(from: 'end' | Place, ready?: Promise<unknown>): Cursor<Item> {
    const handle = async (batch: Batch): Promise<void> => {
      await Promise.all([cursor.follower, ready]);
      cursor.isBusy = true;
      await this.#deliver(cursor, batch);
      cursor.isBusy = false;
      this.#regroup(cursor === this.#shared ? this.#behind : [cursor]);
    };
    const asked = from === 'end' ? undefined : from;
    const begin = async (follower: Follower): Promise<Follower> => {
      const { startOffsets } = follower;
      if (asked?.some(({ offset }, partition) => offset !== startOffsets[partition])) await tellOfGap(cursor);
      cursor.place = startOffsets.map((offset, partition) =>
        asked?.[partition].offset === offset ? asked[partition] : { offset, sentItems: 0 },
      );
      return follower;
    };
    const offsets = asked?.map(({ offset }) => offset) ?? 'end';
    const follower = this.#log.follow({ topic: this.#format.topic, from: offsets, handle }).then(begin);
    const cursor: Cursor<Item> = { place: [], readers: new Set(), byKey: new Map(), follower, isBusy: false };
    return cursor;
  }

  async #deliver(cursor: Cursor<Item>, { partition, records }: Batch): Promise<void> {
    const { place, byKey } = cursor;
    const pacer = new Pacer();
    let steps = 0;
    for (const record of records) {
      const { offset } = record;
      // Offsets also step back, after a broker has lost the end of its log.
      const isNext = offset === place[partition].offset;
      if (!isNext) await tellOfGap(cursor, cursor === this.#shared);
      if (pacer.isDue(STEPS_PER_RECORD)) await pacer.pause();
      const items = wanted(this.#format.itemsOf(record), byKey);
      for (let index = isNext ? place[partition].sentItems : 0; items && index < items.count; index++) {
        if (pacer.isDue(steps)) await pacer.pause();
        steps = STEPS_PER_ITEM;
        const item = items.at(index);
        const isLast = index === items.count - 1;
        place[partition] = isLast ? { offset: offset + 1, sentItems: 0 } : { offset, sentItems: index + 1 };
        for (const key of this.#format.keysOf(item)) {
          for (const reader of byKey.get(key) ?? []) {
            steps += STEPS_PER_ITEM;
            const taken = reader.take(item, offset, place);
            if (!taken) continue;
            if (cursor !== this.#shared) await taken;
            else this.#goAlone(reader, [...place], taken).follower.catch(() => reader.onFault?.());
          }
        }
      }
      place[partition] = { offset: offset + 1, sentItems: 0 };
    }
  }

  #goAlone(reader: FeedReader<Item>, place: Place, ready?: Promise<void>): Cursor<Item> {
    const cursor = this.#open(place, ready);
    this.#behind.add(cursor);
    this.#join(reader, cursor);
    Promise.all([cursor.follower, ready]).then(
      () => this.#regroup([cursor]),
      () => {},
    );
    return cursor;
  }

  #regroup(cursors: Iterable<Cursor<Item>>): void {
    const shared = this.#shared;
    for (const cursor of cursors) {
      if (shared && !cursor.isBusy && isAt(shared, cursor.place))
        for (const reader of cursor.readers) this.#join(reader, shared);
    }
  }

  #join(reader: FeedReader<Item>, cursor: Cursor<Item>): void {
    this.#detach(reader);
    this.#cursorOf.set(reader, cursor);
    cursor.readers.add(reader);
    for (const key of reader.keys) cursor.byKey.set(key, (cursor.byKey.get(key) ?? new Set()).add(reader));
  }

  #detach(reader: FeedReader<Item>): void {
    const cursor = this.#cursorOf.get(reader);
    if (!cursor?.readers.delete(reader)) return;
    for (const key of reader.keys) {
      cursor.byKey.get(key)?.delete(reader);
      if (cursor.byKey.get(key)?.size === 0) cursor.byKey.delete(key);
    }
    if (this.#behind.delete(cursor)) close(cursor);
  }

  #leave(reader: FeedReader<Item>): void {
    this.#detach(reader);
    this.#cursorOf.delete(reader);
    if (this.#cursorOf.size > 0 || !this.#shared) return;
    close(this.#shared);
    this.#shared = undefined;
  }
}

function wanted<Item>(
  items: FeedItems<Item> | undefined,
  byKey: Cursor<Item>['byKey'],
): FeedItems<Item> | undefined {
  if (!items?.keys) return items;
  for (const key of items.keys()) if (byKey.has(key)) return items;
  return undefined;
}

function isAt<Item>({ place, isBusy }: Cursor<Item>, other: Place): boolean {
  const isSame = ({ offset, sentItems }: Place[number], partition: number): boolean =>
    offset === other[partition]?.offset && sentItems === other[partition].sentItems;
  return !isBusy && place.length > 0 && place.every(isSame);
}

/** The shared cursor waits for no reader. */
async function tellOfGap<Item>({ readers }: Cursor<Item>, isShared = false): Promise<void> {
  const told = [...readers].map((reader) => reader.onGap());
  if (!isShared) await Promise.all(told);
}

function close<Item>({ follower }: Cursor<Item>): void {
  follower.then(({ stop }) => stop()).catch(() => {});
}
