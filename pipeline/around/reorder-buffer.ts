import { rowNumbers } from '../collections/row-numbers.ts';
import { type PositionBlock, PositionBlockWriter, PositionRow } from '../stream/blocks/position-block.ts';
import { LEFT_OUT, RowSorter } from '../stream/blocks/row-sorter.ts';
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

/** One vehicle's waiting positions. */
interface Queue {
  vehicleId: string;
  nextMs: number;
  latestMs: number;
  isHeld: boolean;
}

/** Describes every waiting row, in their order of arrival. */
interface Line {
  queues: Queue[];
  timesMs: Float64Array;
  isDue: Uint8Array;
  isToldAgain: Uint8Array;
}

/** Holds the positions that partitions send at their own pace, and lets them go in the order of their times. */
export class ReorderBuffer implements Lookahead {
  blocks: WaitingBlock[] = [];
  rowCount = 0;
  isComplete = true;
  readonly #take: (position: PositionRow) => void;
  readonly #position = new PositionRow();
  readonly #sorter = new RowSorter();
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
    const line = this.#lineUp(mayGo);
    const { places, queues, nextMs } = takeTurns(line, mostRows);
    const positions = this.#sorter.sort(
      this.blocks.map((block) => block.positions),
      places,
      queues.map(({ vehicleId }) => vehicleId),
    );
    for (let place = 0; place < queues.length; place++) {
      queues[place].nextMs = nextMs[place];
      this.#take(this.#position.read(positions, place));
    }
    let at = 0;
    this.#keep(() => places[at++] === LEFT_OUT);
  }

  #lineUp(mayGo: Gate): Line {
    const { rowCount } = this;
    const line: Line = {
      queues: new Array(rowCount),
      timesMs: new Float64Array(rowCount),
      isDue: new Uint8Array(rowCount),
      isToldAgain: new Uint8Array(rowCount),
    };
    const byVehicle = new Map<string, Queue>();
    this.#queues = byVehicle;
    let start = 0;
    for (const block of this.blocks) {
      addToLine(line, start, block, byVehicle, mayGo);
      start += block.positions.rowCount;
    }
    return line;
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

function addToLine(
  line: Line,
  start: number,
  block: WaitingBlock,
  byVehicle: Map<string, Queue>,
  mayGo: Gate,
): void {
  const { vehicleIds, columns } = block.positions;
  let queue: Queue | undefined;
  for (let row = 0; row < vehicleIds.length; row++) {
    const [at, vehicleId] = [start + row, vehicleIds[row]];
    if (queue?.vehicleId !== vehicleId) queue = byVehicle.get(vehicleId);
    if (!queue) {
      queue = { vehicleId, nextMs: Infinity, latestMs: -Infinity, isHeld: false };
      byVehicle.set(vehicleId, queue);
    }
    line.queues[at] = queue;
    // A clock that is corrected can go back, and the vehicle's order stands. Jumps come again once they prove real.
    line.timesMs[at] = Math.max(queue.latestMs, columns.timeMs[row]);
    if (columns.stray[row] === 0) queue.latestMs = line.timesMs[at];
    queue.isHeld ||= !mayGo(block, row);
    line.isDue[at] = queue.isHeld ? 0 : 1;
    line.isToldAgain[at] = columns.revision[row] === 1 ? 0 : 1;
  }
}

/**
 * Gives the rows that go a place in time order. For each place it gives the row's queue, and the time of the next in that.
 * Every queue is left with the time of its first row.
 */
function takeTurns(
  line: Line,
  mostRows: number,
): { places: Int32Array; queues: Queue[]; nextMs: Float64Array } {
  const { timesMs, isDue } = line;
  const order = (isDue.includes(1) && rowsByTime(timesMs)) || rowNumbers(isDue.length);
  const places = new Int32Array(order.length).fill(LEFT_OUT);
  const queues: Queue[] = [];
  for (let turn = 0; turn < Math.min(order.length, mostRows); turn++)
    if (isDue[order[turn]]) places[order[turn]] = queues.push(line.queues[order[turn]]) - 1;
  const nextMs = new Float64Array(queues.length);
  for (let turn = order.length - 1; turn >= 0; turn--) {
    const [at, queue] = [order[turn], line.queues[order[turn]]];
    if (places[at] !== LEFT_OUT) nextMs[places[at]] = queue.nextMs;
    // A position that is told again moves its vehicle nowhere new.
    if (!line.isToldAgain[at]) queue.nextMs = timesMs[at];
  }
  return { places, queues, nextMs };
}
