import type { LogRecord, OutgoingRecord } from '../../../ports/log.ts';

/** One field of a hash in Redis. */
export interface Change {
  /** `SOURCE/FIELD`, which is its key in the topic. */
  name: string;
  /** Null if it was deleted. */
  value: Uint8Array | null;
}

/** What had changed in Redis at one instant. It is restored whole or not at all. */
export interface Round {
  id: string;
  /** One more than that of the last round that Redis knew to be in Kafka. */
  number: number;
  changes: Change[];
}

type Marker = Omit<Round, 'changes'> & { count: number };

const BEGIN = 'begin';
const END = 'end';

export function splitName(name: string): [source: string, field: string] {
  const slash = name.indexOf('/');
  return [name.slice(0, slash), name.slice(slash + 1)];
}

export function roundRecords({ id, number, changes }: Round): OutgoingRecord[] {
  const marker = JSON.stringify({ id, number, count: changes.length } satisfies Marker);
  return [{ name: BEGIN, value: marker }, ...changes, { name: END, value: marker }].map(
    ({ name, value }) => ({
      topic: 'changelog',
      key: name,
      value,
    }),
  );
}

/**
 * - `compacted`: from rounds whose markers Kafka has cleaned away. Each is the last value of its key up to there.
 * - `whole`: a round with both of its markers.
 * - `torn`: from a round that was cut short, or mixed with another.
 */
export type Piece = { kind: 'compacted' | 'torn'; changes: Change[] } | ({ kind: 'whole' } & Round);

/** Puts the topic's records back into rounds. */
export class RoundReader {
  #nextOffset: number;
  /** False while Redis is known to be too recent for compaction to have reached what it lacks. */
  #mayBeCompacted: boolean;
  #isFirst = true;
  /** Since the last marker. Compaction can overtake a reader anywhere, and the parts of a large record leave gaps too. */
  #hasGap = false;
  #begun: Marker | undefined;
  #changes: Change[] = [];

  /** `fromOffset` is undefined for a Redis that holds nothing. */
  constructor(fromOffset: number | undefined) {
    this.#nextOffset = fromOffset ?? 0;
    this.#mayBeCompacted = fromOffset === undefined;
  }

  *read(records: readonly LogRecord[]): Generator<Piece> {
    for (const { offset, key, value } of records) {
      this.#hasGap ||= offset > this.#nextOffset;
      this.#mayBeCompacted ||= this.#isFirst && this.#hasGap && key !== BEGIN;
      this.#isFirst = false;
      this.#nextOffset = offset + 1;
      if (key !== BEGIN && key !== END) {
        if (key?.includes('/')) this.#changes.push({ name: key, value });
        continue;
      }
      const marker: Marker = JSON.parse(new TextDecoder().decode(value ?? undefined));
      if (key === END && this.#begun?.id === marker.id && this.#changes.length <= marker.count)
        yield { kind: 'whole', ...marker, changes: this.#changes.splice(0) };
      else yield* this.finish();
      this.#begun = key === BEGIN ? marker : undefined;
      this.#hasGap = false;
    }
    if (!this.#begun) yield* this.finish();
  }

  /** Gives up on the round that has begun. */
  *finish(): Generator<Piece> {
    if (this.#changes.length > 0)
      yield {
        kind: this.#mayBeCompacted && this.#hasGap ? 'compacted' : 'torn',
        changes: this.#changes.splice(0),
      };
  }
}
