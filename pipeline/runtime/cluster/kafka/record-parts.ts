// A record of our own topics may be larger than Kafka takes. The start of its value then goes ahead in parts. The record
// itself, the head, holds the rest and says where the parts are. So it is in the log whole or not at all, other writers'
// records may come between its parts, and a reader may start anywhere.
//
// A compacted topic keeps for ever the parts of a writer that died before their head, and no erasure can find them. So
// parts are encrypted there, and only the head has their secrets.
import { createCipheriv, randomBytes, randomUUID } from 'node:crypto';
import type { IHeaders, Message } from 'kafkajs';
import type { TopicShape } from '../../../../schemas/topics.ts';
import type { FetchedMessage } from './kafkajs-patches.ts';

const PART_HEADER = 'fenceline-part';
const HEAD_HEADER = 'fenceline-parts';
/** For a part's name, which is in a header and may be its key. */
const PART_OVERHEAD_BYTES = 200;
const MIN_PART_BYTES = 4096;
/** Parts whose heads have yet to come are kept up to this many. Others are fetched again. */
const MAX_KEPT_PARTS = 64;

export type PartPlace = [name: string, offset: number, secret?: string];

export interface CutPart {
  name: string;
  secret: string | undefined;
  /** What is left of the value. */
  rest: Buffer;
}

/** Takes from the start of a message's value as much as a batch can hold. */
export function cutPart(
  { partition, value }: Message,
  maxBytes: number,
  { compacted }: TopicShape,
): CutPart & { message: Message } {
  const whole = typeof value === 'string' ? Buffer.from(value) : (value as Buffer);
  const length = Math.max(maxBytes - PART_OVERHEAD_BYTES, MIN_PART_BYTES);
  const name = randomUUID();
  const secret = compacted ? randomBytes(32).toString('base64') : undefined;
  const message = {
    partition,
    key: compacted ? name : null,
    value: crypt(whole.subarray(0, length), secret),
    headers: { [PART_HEADER]: name },
  };
  return { message, name, secret, rest: whole.subarray(length) };
}

/** Counter mode encrypts and decrypts alike. A secret is used for one part only, so the counter can start at 0. */
function crypt(bytes: Buffer, secret: string | undefined): Buffer {
  return secret
    ? createCipheriv('aes-256-ctr', Buffer.from(secret, 'base64'), Buffer.alloc(16)).update(bytes)
    : bytes;
}

export function headHeaders(parts: readonly PartPlace[]): IHeaders {
  return { [HEAD_HEADER]: JSON.stringify(parts) };
}

/** Has compaction remove a part. */
export function partTombstone(partition: number, name: string): Message {
  return { partition, key: name, value: null, headers: { [PART_HEADER]: name } };
}

/** Makes whole records of what is fetched from one partition. */
export class PartJoiner {
  readonly #kept = new Map<string, Buffer | null>();
  readonly #fetchOne: (offset: number) => Promise<FetchedMessage | undefined>;

  /** `fetchOne` gives the first message at or after an offset, if that offset is still kept. */
  constructor(fetchOne: (offset: number) => Promise<FetchedMessage | undefined>) {
    this.#fetchOne = fetchOne;
  }

  /** Changes the messages in place. A head whose parts have been deleted is marked as unreadable. */
  async join(messages: readonly FetchedMessage[], fromOffset: number): Promise<void> {
    for (const message of messages) {
      const [name, places] = [message.headers?.[PART_HEADER], message.headers?.[HEAD_HEADER]];
      if (name) this.#keep(String(name), message);
      else if (places && Number(message.offset) >= fromOffset)
        await this.#complete(message, JSON.parse(String(places)));
    }
  }

  #keep(name: string, part: FetchedMessage): void {
    this.#kept.set(name, part.value);
    if (this.#kept.size > MAX_KEPT_PARTS) this.#kept.delete(this.#kept.keys().next().value as string);
    // Readers of a topic that is not compacted take a missing offset for a loss, and pass over an empty record.
    part.isControlRecord = part.key !== null;
    part.value = null;
  }

  async #complete(head: FetchedMessage, places: PartPlace[]): Promise<void> {
    const values: Buffer[] = [];
    for (const [name, offset, secret] of places) {
      const value = this.#kept.get(name) ?? (await this.#fetchPart(name, offset));
      this.#kept.delete(name);
      if (value) values.push(crypt(value, secret));
    }
    if (values.length === places.length) {
      head.value = Buffer.concat([...values, head.value as Buffer]);
      head.partNames = places.map(([name]) => name);
    } else {
      head.isControlRecord = true;
      head.unreadable = { fromOffset: Number(head.offset), reason: 'its first parts are no longer kept' };
    }
  }

  async #fetchPart(name: string, offset: number): Promise<Buffer | null> {
    const part = await this.#fetchOne(offset);
    return part && String(part.headers?.[PART_HEADER]) === name ? part.value : null;
  }
}

/** Knows the parts of the large records in a compacted partition. Kafka would keep them for ever, since each has its own key. */
export class LiveParts {
  readonly #heads = new Map<string, { offset: number; names: readonly string[] }>();

  /** Takes each record that is written or read, and returns the parts of the one that it replaces. */
  note(key: string, offset: number, names: readonly string[] | undefined): readonly string[] {
    const former = this.#heads.get(key);
    if (former && former.offset >= offset) return [];
    if (names) this.#heads.set(key, { offset, names });
    else this.#heads.delete(key);
    return former?.names ?? [];
  }
}
