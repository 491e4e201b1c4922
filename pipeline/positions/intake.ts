import { setImmediate as endOfTurn } from 'node:timers/promises';
import type { OutgoingRecord } from '../ports/log.ts';
import { recycleColumns } from '../stream/blocks/column-writer.ts';
import { partitionPositions } from '../stream/blocks/partitioning.ts';
import { type PositionBlock, PositionBlockWriter, PositionRow } from '../stream/blocks/position-block.ts';
import type { Context } from '../stream/context.ts';
import { type RefusedInput, rejectionRecord } from '../stream/rejections.ts';

/** A record costs every stage about as much as this many positions do. */
const SMALL_BLOCK_ROWS = 64;

const intakes = new WeakMap<Context, Intake>();

/** Appends what a source has read, and resolves once it is durable. It uses the block up. */
export function takeIn(
  context: Context,
  block: PositionBlock,
  refused: readonly RefusedInput[],
): Promise<void> {
  let intake = intakes.get(context);
  if (!intake) {
    intake = new Intake(context);
    intakes.set(context, intake);
  }
  return block.rowCount < SMALL_BLOCK_ROWS && refused.length === 0
    ? intake.join(block)
    : intake.append(block, refused);
}

interface SharedBlock {
  writer: PositionBlockWriter;
  appending?: Promise<void>;
  done: Promise<void>;
}

class Intake {
  readonly #context: Context;
  readonly #row = new PositionRow();
  #shared: SharedBlock | undefined;

  constructor(context: Context) {
    this.#context = context;
  }

  /** Small blocks that come in one turn of the event loop are appended as one. */
  join(block: PositionBlock): Promise<void> {
    if (!this.#shared) {
      const done = endOfTurn().then(() => {
        if (this.#shared === shared) this.#appendShared();
        return shared.appending;
      });
      const shared: SharedBlock = { writer: new PositionBlockWriter(), done };
      this.#shared = shared;
    }
    for (let row = 0; row < block.rowCount; row++) this.#shared.writer.add(this.#row.read(block, row));
    recycleColumns(block.columns.timeMs);
    return this.#shared.done;
  }

  /** Not async, so that the block is not held while the append is under way. */
  append(block: PositionBlock, refused: readonly RefusedInput[]): Promise<void> {
    this.#appendShared();
    const { log } = this.#context.runtime;
    const records: OutgoingRecord[] = partitionPositions(block, log.partitionCount('positions'));
    recycleColumns(block.columns.timeMs);
    for (const input of refused) records.push(rejectionRecord(this.#context, input));
    return records.length > 0 ? log.append(records) : Promise.resolve();
  }

  #appendShared(): void {
    const shared = this.#shared;
    if (!shared) return;
    this.#shared = undefined;
    shared.appending = this.append(shared.writer.finish(), []);
    // Its failure is passed on through `done`, which may come to it only later in the turn.
    shared.appending.catch(() => {});
  }
}
