import { ANY_PARTITION, type ConnectedSource, type PositionSource } from '../../schemas/records/position.ts';
import type { Tick } from '../stream/signals.ts';
import type { Moment } from '../vehicles/vehicle.ts';

/** What a timer is about: that the vehicle is still there, that it has said nothing, or that a schedule switches. */
export type TimerKind = 'presence' | 'absence' | 'schedule';

interface Listening {
  lastTickMs: number;
  /** When we could take no positions, latest last. */
  outages: [fromMs: number, toMs: number][];
}

export interface UptimeRecord extends Listening {
  lastApiTickMs: number;
  /** The same for each source that can be cut off by itself, while it is in use. Its outages include ours. */
  sources?: Partial<Record<ConnectedSource, Listening>>;
  heldSinceMs?: Tick['heldSinceMs'];
}

const REMEMBERED_OUTAGES = 16;
/** Ticks come twice a second. */
const MAX_TICK_GAP_MS = 2000;
/** After this long, a cluster is taken to run without an API on purpose. */
const API_GONE_AFTER_MS = 24 * 60 * 60_000;
/** How long devices get to reconnect and upload after an outage, before we act on where they last were. */
const MAX_GRACE_MS = 60_000;

/** Says when a timer may fire, given that a quiet vehicle proves nothing while we were not listening. */
export class Uptime {
  readonly record: UptimeRecord = { lastTickMs: 0, lastApiTickMs: 0, outages: [] };

  /** Tells whether the tick counts. Where there is an API, workers that are up without it prove nothing. */
  observe({ timeMs, upSinceMs, isFromApi, connectedSinceMs, heldSinceMs }: Tick): boolean {
    const { record } = this;
    if (isFromApi) record.lastApiTickMs = Math.max(record.lastApiTickMs, timeMs);
    else if (record.lastApiTickMs > 0 && timeMs - record.lastApiTickMs < API_GONE_AFTER_MS) return false;
    record.sources =
      connectedSinceMs &&
      Object.fromEntries(
        Object.entries(connectedSinceMs).map(([source, sinceMs]) => {
          const { lastTickMs, outages } = this.#listeningOf(source as ConnectedSource);
          const before = { lastTickMs, outages };
          return [
            source,
            sinceMs === null ? before : afterTick(before, timeMs, Math.max(upSinceMs, sinceMs)),
          ];
        }),
      );
    // A process that has just started knows less of how long a partition has been held.
    record.heldSinceMs =
      heldSinceMs &&
      Object.fromEntries(
        Object.entries(heldSinceMs).map(([partition, sinceMs]) => [
          partition,
          Math.max(sinceMs, record.heldSinceMs?.[Number(partition)] ?? record.lastTickMs),
        ]),
      );
    Object.assign(record, afterTick(record, timeMs, upSinceMs));
    return true;
  }

  /**
   * The time on our clock at which a deadline on the vehicle's clock passes. The vehicle's clock runs on from its
   * last position, so positions that arrive with a delay, or from a recording, set off nothing early. While the
   * vehicle's source is cut off or held up, this is only when to ask again.
   */
  dueAtMs(kind: TimerKind, deadlineMs: number, last: Moment, source: PositionSource | undefined): number {
    const waitMs = Math.max(0, deadlineMs - last.timeMs);
    // A schedule goes by the real clock, unless the vehicle's positions are from before its next switch.
    const isByRealClock = kind === 'schedule' && deadlineMs > last.receivedAtMs;
    let dueAtMs = isByRealClock ? deadlineMs : last.receivedAtMs + waitMs;
    const { lastTickMs, outages } = this.#listeningOf(source);
    if (lastTickMs < this.record.lastTickMs) return this.#askAgainAtMs(dueAtMs, waitMs, lastTickMs);
    const outage = outages.at(-1);
    if (outage && outage[1] > last.receivedAtMs) {
      const graceMs = kind === 'absence' ? waitMs : Math.min(waitMs, outage[1] - outage[0], MAX_GRACE_MS);
      dueAtMs = Math.max(dueAtMs, outage[1] + graceMs);
    }
    const untilMs = heardUntilMs(this.record, source);
    return untilMs < Math.min(dueAtMs, lastTickMs) ? this.#askAgainAtMs(dueAtMs, waitMs, untilMs) : dueAtMs;
  }

  /** The longer a source has been away, the less often its vehicles are looked at. */
  #askAgainAtMs(dueAtMs: number, waitMs: number, awaySinceMs: number): number {
    const { lastTickMs } = this.record;
    return Math.max(
      dueAtMs,
      lastTickMs + Math.min(Math.max(1, waitMs), lastTickMs - awaySinceMs, MAX_GRACE_MS),
    );
  }

  /** Whether a position made between these times would have reached us, as far as ticks tell by `nowMs`. */
  wasListening(fromMs: number, toMs: number, nowMs: number, source?: PositionSource): boolean {
    const { lastTickMs, outages } = this.#listeningOf(source);
    if (toMs > lastTickMs && nowMs - lastTickMs > MAX_TICK_GAP_MS) return false;
    return !outages.some(([downMs, upMs]) => downMs < toMs && fromMs < upMs);
  }

  #listeningOf(source: PositionSource | undefined): Listening {
    return (typeof source === 'string' && this.record.sources?.[source]) || this.record;
  }
}

/** Positions that a source took after this time may still lie behind an open transaction. Infinite if none can. */
export function heardUntilMs(
  { heldSinceMs }: Pick<Tick, 'heldSinceMs'>,
  source: PositionSource | undefined,
): number {
  if (!heldSinceMs || typeof source !== 'number') return Infinity;
  return source === ANY_PARTITION
    ? Math.min(...Object.values(heldSinceMs))
    : (heldSinceMs[source] ?? Infinity);
}

function afterTick({ lastTickMs, outages }: Listening, timeMs: number, upSinceMs: number): Listening {
  const wasDown = lastTickMs > 0 && upSinceMs - lastTickMs > MAX_TICK_GAP_MS;
  return {
    lastTickMs: Math.max(lastTickMs, timeMs),
    outages: wasDown ? [...outages.slice(1 - REMEMBERED_OUTAGES), [lastTickMs, upSinceMs]] : outages,
  };
}
