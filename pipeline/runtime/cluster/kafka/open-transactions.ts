import type { Brokers } from './brokers.ts';

interface Held {
  /** All that the partition took before this time can be read. */
  sinceMs: number;
  /** Its end at a later time. Once that can be read, `sinceMs` moves on. */
  next: { timeMs: number; offset: number };
}

/** A busy transactional producer always has a transaction open, so what counts is how old the records behind it are. */
export class OpenTransactions {
  readonly #brokers: Brokers;
  readonly #held = new Map<string, Held>();

  constructor(brokers: Brokers) {
    this.#brokers = brokers;
  }

  /** See `Log.heldSinceMs`. The time is 0 where this process has seen no earlier end. */
  async heldSinceMs(topic: string): Promise<Record<number, number>> {
    const timeMs = Date.now();
    // In this order, so that a partition with no open transaction can never seem to have one.
    const written = await this.#brokers.edgeOffsets(topic, 'written');
    const readable = await this.#brokers.edgeOffsets(topic, 'end');
    const sinceMs: Record<number, number> = {};
    for (const [partition, offset] of written.entries()) {
      const key = `${topic} ${partition}`;
      const next = { timeMs, offset };
      let held = this.#held.get(key) ?? { sinceMs: 0, next };
      if (readable[partition] >= Math.min(offset, held.next.offset))
        held = { sinceMs: held.next.timeMs, next };
      this.#held.set(key, held);
      if (readable[partition] < offset) sinceMs[partition] = held.sinceMs;
    }
    return sinceMs;
  }
}
