import type { Topic } from '../../schemas/topics.ts';
import { type PositionBlock, PositionBlockWriter, PositionRow, packPositions } from './position-block.ts';

/** A full block packs to about half a megabyte, unless its ids or attributes are long. */
export const MAX_BLOCK_ROWS = 8192;
const MAX_BLOCK_TEXT_LENGTH = 2 * 1024 * 1024;

export interface BlockRecord {
  topic: Topic;
  partition: number;
  value: Uint8Array;
  weight: number;
}

/** FNV-1a. Stored state is filed under its result, so it can never change. */
export function partitionOf(vehicleId: string, partitionCount: number): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < vehicleId.length; index++) {
    hash = Math.imul(hash ^ vehicleId.charCodeAt(index), 0x01000193);
  }
  // The high bits are the well-mixed ones.
  return Math.floor(((hash >>> 0) / 2 ** 32) * partitionCount);
}

/** Gathers positions into records of a bounded size, each vehicle's on its own partition and in order. */
export class PositionRecords {
  readonly #topic: Topic;
  readonly #expectedRows: number;
  readonly #open: ({ writer: PositionBlockWriter; textLength: number } | undefined)[];
  readonly #records: BlockRecord[] = [];

  constructor(topic: Topic, partitionCount: number, expectedRows: number) {
    this.#topic = topic;
    this.#expectedRows = Math.min(MAX_BLOCK_ROWS, Math.ceil(expectedRows / partitionCount));
    this.#open = new Array(partitionCount).fill(undefined);
  }

  addBlock(block: PositionBlock): this {
    const isWhole = this.#open.length === 1 && !this.#open[0] && block.rowCount <= MAX_BLOCK_ROWS;
    if (isWhole && textLengthOf(block) <= MAX_BLOCK_TEXT_LENGTH) {
      if (block.rowCount > 0) this.#emit(0, block);
      return this;
    }
    const position = new PositionRow();
    for (let row = 0; row < block.rowCount; row++) this.#add(position.read(block, row));
    return this;
  }

  finish(): BlockRecord[] {
    for (const [partition, open] of this.#open.entries())
      if (open) this.#emit(partition, open.writer.finish());
    return this.#records;
  }

  #add(position: PositionRow): void {
    const partition = partitionOf(position.vehicleId, this.#open.length);
    this.#open[partition] ??= { writer: new PositionBlockWriter(this.#expectedRows), textLength: 0 };
    const open = this.#open[partition];
    open.writer.add(position);
    open.textLength += position.attributes.length;
    if (open.writer.rowCount >= MAX_BLOCK_ROWS || open.textLength >= MAX_BLOCK_TEXT_LENGTH) {
      this.#emit(partition, open.writer.finish());
    }
  }

  #emit(partition: number, block: PositionBlock): void {
    this.#records.push({
      topic: this.#topic,
      partition,
      value: packPositions(block),
      weight: block.rowCount,
    });
    this.#open[partition] = undefined;
  }
}

function textLengthOf(block: PositionBlock): number {
  return block.attributes.reduce((sum, text) => sum + text.length, 0);
}
