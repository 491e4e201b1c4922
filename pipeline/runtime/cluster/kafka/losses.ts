import type { LostEnd } from '../../../ports/log.ts';
import type { Health } from '../../../ports/runtime.ts';
import type { Brokers } from './brokers.ts';
import { readNotes, writeNote } from './layout.ts';
import type { Producer } from './producer.ts';
import { topicNames } from './topic-names.ts';

const LOSS_SHOWN_MS = 24 * 3_600_000;
const RETRY_DELAY_MS = 1000;

interface Loss extends LostEnd {
  topic: string;
  noticedAtMs: number;
}

/** The ends of logs that the brokers have lost. Any reader may notice one, and notes it in the layout topic for all. */
export class Losses {
  readonly #brokers: Brokers;
  readonly #producer: Producer;
  readonly #own: Loss[] = [];
  #saved: Loss[] = [];
  #readToOffset = -1;

  constructor(brokers: Brokers, producer: Producer) {
    this.#brokers = brokers;
    this.#producer = producer;
  }

  report(topic: string, lost: LostEnd): void {
    const loss = { topic, ...lost, noticedAtMs: Date.now() };
    // Every reader of the partition reports it.
    if ([...this.#saved, ...this.#own].some((known) => isRecent(known) && covers(known, loss))) return;
    this.#brokers.logger.error(`${describe(loss)}. Reading goes on with the new records at those offsets.`);
    this.#own.push(loss);
    this.#save(loss);
  }

  /** An offset that was saved within a lost stretch goes back to its start, since new records may have filled it. */
  async rewind(topic: string, offsets: readonly number[]): Promise<number[]> {
    const losses = (await this.#all()).filter((loss) => loss.topic === topic);
    return offsets.map((offset, partition) =>
      losses
        .filter((loss) => loss.partition === partition && offset <= loss.toOffset)
        .reduce((least, { fromOffset }) => Math.min(least, fromOffset), offset),
    );
  }

  /** For a day after a loss was noticed. */
  async problem(): Promise<Health | undefined> {
    const recent = (await this.#all()).filter(isRecent);
    const latest = recent.at(-1);
    if (!latest) return undefined;
    const topics = [...new Set(recent.map(({ topic }) => topic))].sort();
    return {
      name: 'kafka-data',
      problem:
        `Kafka lost acknowledged records at the end of ${topics.join(', ')}, as was found at ` +
        `${new Date(latest.noticedAtMs).toISOString()}. Those that had not been read are gone. Later ones are read as usual.`,
    };
  }

  #save(loss: Loss): void {
    writeNote(this.#brokers, this.#producer, { loss }).catch(({ message }) => {
      if (this.#brokers.isClosed) return;
      this.#brokers.warn(message);
      setTimeout(() => this.#save(loss), RETRY_DELAY_MS).unref();
    });
  }

  async #all(): Promise<Loss[]> {
    const [end] = await this.#brokers.edgeOffsets(topicNames(this.#brokers.settings).layout, 'end');
    if (end !== this.#readToOffset) {
      this.#saved = (await readNotes<{ loss: Loss }>(this.#brokers)).flatMap(({ loss }) => loss ?? []);
      this.#readToOffset = end;
    }
    return [...this.#saved, ...this.#own];
  }
}

function isRecent({ noticedAtMs }: Loss): boolean {
  return Date.now() - noticedAtMs < LOSS_SHOWN_MS;
}

function covers(known: Loss, { topic, partition, fromOffset, toOffset }: Loss): boolean {
  const isSameCut = known.topic === topic && known.partition === partition && known.fromOffset === fromOffset;
  return isSameCut && known.toOffset >= toOffset;
}

function describe({ topic, partition, fromOffset, toOffset }: Loss): string {
  return `Kafka has lost offsets ${fromOffset} to ${toOffset - 1} of ${topic}, partition ${partition}`;
}
