import type { DeliveryRecord } from '../../schemas/delivery.ts';
import { ownerOf } from './records.ts';
import { addressOf, channelOf } from './routing.ts';
import { hashedKey } from './rows.ts';

/** For each queue of a process. */
export const ATTEMPTS_AT_ONCE = 512;
/** How many of those one owner may have for one endpoint, and for one host. */
const LANE_WIDTHS = [16, 64];
/** Jobs that find a lane full come back one by one: close together while it moves, and further apart while it is stuck. */
const MIN_SPACING_MS = 1;
const MAX_SPACING_MS = 25;
const STUCK_MS_PER_SPACING_MS = 20;
const MIN_POSTPONEMENT_MS = 50;

/** They are hashed, so that a job holds no URL and no vehicle's id. */
export interface BulkheadKeys {
  /** The message's endpoint, host and owner. Each is a lane of that owner's, where only so many attempts run at once. */
  lanes: string[];
  /** Its vehicle and address. Messages with the same line are tried one after another. */
  line: string;
}

interface Lane {
  running: number;
  movedAtMs: number;
  bookedUntilMs: number;
}

export function bulkheadKeysOf(record: DeliveryRecord): BulkheadKeys {
  const { destination, alert } = record;
  const channel = channelOf(destination);
  // Every text goes to one provider, every e-mail to one server, and every MQTT message to one broker.
  const endpoint = channel === 'webhook' ? addressOf(destination) : channel;
  const host = channel === 'webhook' ? new URL(endpoint).origin : channel;
  const owner = ownerOf(record);
  return {
    lanes: [
      hashedKey('endpoint', owner, endpoint),
      hashedKey('host', owner, host),
      hashedKey('owner', owner),
    ],
    line: hashedKey(owner, addressOf(destination), alert.vehicleId),
  };
}

/** Keeps a slow endpoint from taking every worker. Its other messages go back to the queue, where they block nobody. */
export class Bulkheads {
  readonly #lanes = new Map<string, Lane>();
  readonly #lines = new Map<string, Promise<unknown>>();
  readonly #pausedUntilMs = new Map<string, number>();
  #running = 0;

  /** Starts no attempt for this message's endpoint until then. */
  pause({ lanes: [endpoint] }: BulkheadKeys, untilMs: number, nowMs: number): void {
    for (const [key, endMs] of this.#pausedUntilMs) if (endMs <= nowMs) this.#pausedUntilMs.delete(key);
    this.#pausedUntilMs.set(endpoint, Math.max(untilMs, this.#pausedUntilMs.get(endpoint) ?? 0));
  }

  /** When to come back, if the endpoint is paused or one of the lanes is full. */
  postponement({ lanes }: BulkheadKeys, nowMs: number): number | undefined {
    const pausedUntilMs = this.#pausedUntilMs.get(lanes[0]) ?? 0;
    if (pausedUntilMs > nowMs) return pausedUntilMs;
    // An owner may hold only as many places as are free. However many owners hang, some are left for the next.
    const widths = [...LANE_WIDTHS, ATTEMPTS_AT_ONCE - this.#running];
    const lane = lanes
      .map((key) => this.#lanes.get(key))
      .find((lane, index) => lane !== undefined && lane.running >= widths[index]);
    if (!lane) return undefined;
    const spacingMs = Math.min(
      MIN_SPACING_MS + (nowMs - lane.movedAtMs) / STUCK_MS_PER_SPACING_MS,
      MAX_SPACING_MS,
    );
    lane.bookedUntilMs = Math.max(lane.bookedUntilMs, nowMs + MIN_POSTPONEMENT_MS) + spacingMs;
    return Math.ceil(lane.bookedUntilMs);
  }

  /** Takes a place in each lane at once, and runs the task after those before it in its line. */
  async run<Result>(keys: BulkheadKeys, task: () => Promise<Result>): Promise<Result> {
    const lanes = keys.lanes.map((key) => {
      const lane = this.#lanes.get(key) ?? { running: 0, movedAtMs: Date.now(), bookedUntilMs: 0 };
      this.#lanes.set(key, lane);
      lane.running++;
      return lane;
    });
    this.#running++;
    const turn = (this.#lines.get(keys.line) ?? Promise.resolve()).then(task, task);
    this.#lines.set(keys.line, turn);
    try {
      return await turn;
    } finally {
      this.#running--;
      if (this.#lines.get(keys.line) === turn) this.#lines.delete(keys.line);
      for (const [index, lane] of lanes.entries()) {
        lane.movedAtMs = Date.now();
        if (--lane.running === 0) this.#lanes.delete(keys.lanes[index]);
      }
    }
  }
}
