import type { Topic } from '../../../schemas/topics.ts';
import { fnv1a } from '../../collections/text-hash.ts';
import { recycleColumns } from './column-writer.ts';
import { type PositionBlock, PositionBlockWriter, PositionRow, packPositions } from './position-block.ts';

/** A full block packs to about half a megabyte, unless its ids or attributes are long. */
export const MAX_BLOCK_ROWS = 8192;
const MAX_BLOCK_TEXT_LENGTH = 2 * 1024 * 1024;

/** The key of a block that holds late positions. A worker that wants only those can skip other blocks unread. */
export const HAS_LATE_KEY = 'late';

export interface BlockRecord {
  topic: Topic;
  key: string | undefined;
  partition: number;
  value: Uint8Array;
  weight: number;
}

/** Workers save their state by partition, so this function must never change. */
export function partitionOf(vehicleId: string, partitionCount: number): number {
  let hash = fnv1a(vehicleId, 0, vehicleId.length);
  // Spreads the last character into the high bits, or bus-1 to bus-9 would share a partition.
  hash = Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d);
  return Math.floor(((hash >>> 0) / 2 ** 32) * partitionCount);
}

/** A block as records of the positions topic: each vehicle's rows on its own partition, and in order. */
export function partitionPositions(block: PositionBlock, partitionCount: number): BlockRecord[] {
  if (block.rowCount === 0) return [];
  const textLength = block.attributes.reduce((sum, text) => sum + text.length, 0);
  if (partitionCount === 1 && block.rowCount <= MAX_BLOCK_ROWS && textLength <= MAX_BLOCK_TEXT_LENGTH) {
    return [recordOf('positions', 0, block)];
  }
  const expectedRows = Math.ceil((1.25 * block.rowCount) / partitionCount);
  const partitions = new Map<number, PositionRecords>();
  const position = new PositionRow();
  for (let row = 0; row < block.rowCount; row++) {
    const partition = partitionOf(position.read(block, row).vehicleId, partitionCount);
    const records = partitions.get(partition) ?? new PositionRecords('positions', partition, expectedRows);
    partitions.set(partition, records);
    records.add(position);
  }
  return [...partitions.values()].flatMap((records) => records.take());
}

/** Gathers positions into records of a bounded size, for one partition. */
export class PositionRecords {
  readonly #topic: Topic;
  readonly #partition: number;
  readonly #expectedRows: number;
  #writer: PositionBlockWriter | undefined;
  #textLength = 0;
  #records: BlockRecord[] = [];

  constructor(topic: Topic, partition: number, expectedRows: number) {
    this.#topic = topic;
    this.#partition = partition;
    this.#expectedRows = Math.min(MAX_BLOCK_ROWS, expectedRows);
  }

  add(position: PositionRow): void {
    this.#writer ??= new PositionBlockWriter(this.#expectedRows);
    this.#writer.add(position);
    this.#textLength += position.attributes.length;
    if (this.#writer.rowCount >= MAX_BLOCK_ROWS || this.#textLength >= MAX_BLOCK_TEXT_LENGTH)
      this.#finishBlock();
  }

  /** All that was added since the last call. */
  take(): BlockRecord[] {
    this.#finishBlock();
    const records = this.#records;
    this.#records = [];
    return records;
  }

  #finishBlock(): void {
    if (!this.#writer) return;
    const block = this.#writer.finish();
    this.#records.push(recordOf(this.#topic, this.#partition, block));
    recycleColumns(block.columns.timeMs);
    this.#writer = undefined;
    this.#textLength = 0;
  }
}

function recordOf(topic: Topic, partition: number, block: PositionBlock): BlockRecord {
  const key = block.columns.late.includes(1) ? HAS_LATE_KEY : undefined;
  return { topic, partition, key, value: packPositions(block), weight: block.rowCount };
}
