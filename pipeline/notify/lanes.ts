import type { DeliveryRecord } from '../../schemas/delivery.ts';
import { addressOf, channelOf } from './notification.ts';
import { hashedKey } from './notification-limits.ts';
import { ownerOf } from './records.ts';

export const ATTEMPTS_AT_ONCE = 512;
/** How many of those may be for one endpoint, one host and one owner. */
const WIDTHS = [16, 64, 256];
/** Jobs that find a lane full come back one by one: quickly while it moves, slowly while it is stuck. */
const MIN_SPACING_MS = 1;
const MAX_SPACING_MS = 25;
const STUCK_MS_PER_SPACING_MS = 20;
const MIN_POSTPONEMENT_MS = 50;

/** The lanes that a message takes, and the line of messages that it follows. */
export interface Route {
  lanes: string[];
  line: string;
}

interface Lane {
  running: number;
  movedAtMs: number;
  bookedUntilMs: number;
}

/** Hashed, so that a job holds no URL and no vehicle's id. */
export function routeOf(record: DeliveryRecord): Route {
  const { destination, alert } = record;
  const channel = channelOf(destination);
  // Every text goes to one provider, and every e-mail to one server.
  const endpoint = channel === 'webhook' ? addressOf(destination) : channel;
  const host = channel === 'webhook' ? new URL(endpoint).origin : channel;
  return {
    lanes: [hashedKey('endpoint', endpoint), hashedKey('host', host), hashedKey('owner', ownerOf(record))],
    line: hashedKey(addressOf(destination), alert.vehicleId),
  };
}

/** Keeps a slow endpoint from taking every worker: its surplus waits in the queue, where it is in nobody's way. */
export class Lanes {
  readonly #lanes = new Map<string, Lane>();
  readonly #lines = new Map<string, Promise<unknown>>();

  /** When to come back, if one of the route's lanes is full. */
  postponement(route: Route, nowMs: number): number | undefined {
    const lane = route.lanes
      .map((key) => this.#lanes.get(key))
      .find((lane, index) => lane !== undefined && lane.running >= WIDTHS[index]);
    if (!lane) return undefined;
    const spacingMs = Math.min(
      MIN_SPACING_MS + (nowMs - lane.movedAtMs) / STUCK_MS_PER_SPACING_MS,
      MAX_SPACING_MS,
    );
    lane.bookedUntilMs = Math.max(lane.bookedUntilMs, nowMs + MIN_POSTPONEMENT_MS) + spacingMs;
    return Math.ceil(lane.bookedUntilMs);
  }

  /** Takes a place in each lane at once, and runs the task after those before it in its line. */
  async run<Result>(route: Route, task: () => Promise<Result>): Promise<Result> {
    const lanes = route.lanes.map((key) => {
      const lane = this.#lanes.get(key) ?? { running: 0, movedAtMs: Date.now(), bookedUntilMs: 0 };
      this.#lanes.set(key, lane);
      lane.running++;
      return lane;
    });
    const turn = (this.#lines.get(route.line) ?? Promise.resolve()).then(task, task);
    this.#lines.set(route.line, turn);
    try {
      return await turn;
    } finally {
      if (this.#lines.get(route.line) === turn) this.#lines.delete(route.line);
      for (const [index, lane] of lanes.entries()) {
        lane.movedAtMs = Date.now();
        if (--lane.running === 0) this.#lanes.delete(route.lanes[index]);
      }
    }
  }
}
