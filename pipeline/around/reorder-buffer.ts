import { type PositionBlock, PositionBlockWriter, PositionRow } from '../stream/blocks/position-block.ts';
import { rowsByTime } from '../stream/blocks/time-order.ts';

/** Past this many waiting positions, the older half goes ahead without the rest. */
export const MAX_WAITING_ROWS = 500_000;
/** A position that took longer than this to reach us is part of an upload, and more of that may follow. */
const LIVE_MS = 30_000;
const UPLOAD = { quietMs: 1000, maxWaitMs: 10_000 };

/** Positions that wait for their turn. */
export interface WaitingBlock {
  readonly serial: number;
  /** That of the catalogue when `geofence` judged them. */
  readonly version: number;
  readonly positions: PositionBlock;
}

/** What is known of the positions that are yet to be compared. */
export interface Lookahead {
  /** The time of the vehicle's next position; infinite if none is waiting. */
  nextMsOf(vehicleId: string): number;
  /** False if positions from this time may still be on their way, so that having none waiting proves nothing. */
  readonly isComplete: boolean;
}

/** Says which positions may go. It must pass each vehicle's in their order, so one that stays holds back the rest. */
type Gate = (block: WaitingBlock, row: number) => boolean;

interface Queue {
  nextMs: number;
  latestMs: number;
  isHeld: boolean;
}

/** Holds the positions that partitions send at their own pace, and lets them go in the order of their times. */
export class ReorderBuffer implements Lookahead {
  blocks: WaitingBlock[] = [];
  rowCount = 0;
  isComplete = true;
  readonly #take: (position: PositionRow) => void;
  readonly #position = new PositionRow();
  /** Undefined when positions have been added since it was made. */
  #queues: Map<string, Queue> | undefined;
  #nextSerial = 0;

  /** `take` is given each position in its turn. It must not keep the row. */
  constructor(take: (position: PositionRow) => void) {
    this.#take = take;
  }

  nextMsOf(vehicleId: string): number {
    if (!this.#queues) this.#release(() => false);
    return this.#queues?.get(vehicleId)?.nextMs ?? Infinity;
  }

  add(positions: PositionBlock, version: number, serial = this.#nextSerial): void {
    this.blocks.push({ serial, version, positions });
    this.#queues = undefined;
    this.#nextSerial = serial + 1;
    this.rowCount += positions.rowCount;
  }

  /** Lets go what was received by a time and judged by a version, but for an upload that is still coming. */
  releaseReceivedBy(timeMs: number, version: number): void {
    const uploadCutMs = this.#uploadCutMs(timeMs);
    const mayGo: Gate = ({ positions: { columns }, version: judgedBy }, row) => {
      const [madeAtMs, receivedAtMs] = [columns.timeMs[row], columns.receivedAtMs[row]];
      const isLive = receivedAtMs - madeAtMs <= LIVE_MS;
      return judgedBy <= version && receivedAtMs <= timeMs && (isLive || madeAtMs <= uploadCutMs);
    };
    // During an upload, many wait and none may go.
    if (this.blocks.some((block) => block.positions.vehicleIds.some((_, row) => mayGo(block, row))))
      this.#release(mayGo);
  }

  releaseJudgedBefore(version: number): void {
    this.#release((block) => block.version < version);
  }

  /** Keeps the buffer within its limit. */
  makeRoom(): void {
    if (this.rowCount <= MAX_WAITING_ROWS) return;
    this.isComplete = false;
    this.#release(() => true, Math.ceil(this.rowCount / 2));
    this.isComplete = true;
  }

  /** Drops positions unseen. */
  remove(isRemoved: (position: PositionRow) => boolean): void {
    this.#keep(({ positions }, row) => !isRemoved(this.#position.read(positions, row)));
    this.#queues = undefined;
  }

  /** The time up to which uploaded positions may go: all once it is quiet, and until then those that are overdue. */
  #uploadCutMs(nowMs: number): number {
    let [isQuiet, cutMs] = [true, -Infinity];
    for (const { positions } of this.blocks) {
      const { timeMs, receivedAtMs } = positions.columns;
      for (let row = 0; row < positions.rowCount; row++) {
        if (receivedAtMs[row] - timeMs[row] <= LIVE_MS) continue;
        if (receivedAtMs[row] > nowMs - UPLOAD.quietMs) isQuiet = false;
        if (receivedAtMs[row] <= nowMs - UPLOAD.maxWaitMs) cutMs = Math.max(cutMs, timeMs[row]);
      }
    }
    return isQuiet ? Infinity : cutMs;
  }

  #release(mayGo: Gate, mostRows = Infinity): void {
    const { blocks, rowCount } = this;
    const { queues, timesMs, isDue, blockNumbers, rows } = this.#lineUp(mayGo);
    const order = isDue.includes(1) ? rowsByTime(timesMs) : undefined;
    const nextMs = new Float64Array(rowCount);
    for (let turn = rowCount - 1; turn >= 0; turn--) {
      const place = order ? order[turn] : turn;
      nextMs[place] = queues[place].nextMs;
      // A position that is told again moves its vehicle nowhere new.
      if (blocks[blockNumbers[place]].positions.columns.revision[rows[place]] === 1)
        queues[place].nextMs = timesMs[place];
      if (turn >= mostRows) isDue[place] = 0;
    }
    for (let turn = 0; turn < rowCount; turn++) {
      const place = order ? order[turn] : turn;
      if (isDue[place] === 0) continue;
      queues[place].nextMs = nextMs[place];
      this.#take(this.#position.read(blocks[blockNumbers[place]].positions, rows[place]));
    }
    let place = 0;
    this.#keep(() => isDue[place++] === 0);
  }

  /** Describes every waiting row, in their order of arrival. */
  #lineUp(mayGo: Gate): {
    queues: Queue[];
    timesMs: Float64Array;
    isDue: Uint8Array;
    blockNumbers: Uint32Array;
    rows: Uint32Array;
  } {
    const { rowCount } = this;
    const queues: Queue[] = [];
    const [timesMs, isDue] = [new Float64Array(rowCount), new Uint8Array(rowCount)];
    const [blockNumbers, rows] = [new Uint32Array(rowCount), new Uint32Array(rowCount)];
    const byVehicle = new Map<string, Queue>();
    this.#queues = byVehicle;
    for (const [blockNumber, block] of this.blocks.entries()) {
      const { vehicleIds, columns } = block.positions;
      for (let row = 0; row < vehicleIds.length; row++) {
        let queue = byVehicle.get(vehicleIds[row]);
        if (!queue) {
          queue = { nextMs: Infinity, latestMs: -Infinity, isHeld: false };
          byVehicle.set(vehicleIds[row], queue);
        }
        const place = queues.push(queue) - 1;
        // A clock that is corrected can go back, and the vehicle's order stands. Jumps come again once they prove real.
        timesMs[place] = Math.max(queue.latestMs, columns.timeMs[row]);
        if (columns.stray[row] === 0) queue.latestMs = timesMs[place];
        queue.isHeld ||= !mayGo(block, row);
        isDue[place] = queue.isHeld ? 0 : 1;
        blockNumbers[place] = blockNumber;
        rows[place] = row;
      }
    }
    return { queues, timesMs, isDue, blockNumbers, rows };
  }

  /** Asks about each row once, in their order of arrival. A block that loses no row stays the same object. */
  #keep(isKept: Gate): void {
    this.blocks = this.blocks.flatMap((block) => {
      const kept: number[] = [];
      for (let row = 0; row < block.positions.rowCount; row++) if (isKept(block, row)) kept.push(row);
      this.rowCount -= block.positions.rowCount - kept.length;
      if (kept.length === block.positions.rowCount) return block;
      if (kept.length === 0) return [];
      const writer = new PositionBlockWriter(kept.length);
      for (const row of kept) writer.add(this.#position.read(block.positions, row));
      return { ...block, positions: writer.finish() };
    });
  }
}
