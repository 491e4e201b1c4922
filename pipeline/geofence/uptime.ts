import type { ConnectedSource } from '../../schemas/records/position.ts';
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
  observe({ timeMs, upSinceMs, isFromApi, connectedSinceMs }: Tick): boolean {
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
    Object.assign(record, afterTick(record, timeMs, upSinceMs));
    return true;
  }

  /**
   * The time on our clock at which a deadline on the vehicle's clock passes. The vehicle's clock runs on from its
   * last position, so positions that arrive with a delay, or from a recording, set off nothing early. While the
   * vehicle's source is cut off, this is only when to ask again.
   */
  dueAtMs(kind: TimerKind, deadlineMs: number, last: Moment, source: ConnectedSource | undefined): number {
    const waitMs = Math.max(0, deadlineMs - last.timeMs);
    // A schedule goes by the real clock, unless the vehicle's positions are from before its next switch.
    const isByRealClock = kind === 'schedule' && deadlineMs > last.receivedAtMs;
    const dueAtMs = isByRealClock ? deadlineMs : last.receivedAtMs + waitMs;
    const { lastTickMs, outages } = this.#listeningOf(source);
    const cutOffMs = this.record.lastTickMs - lastTickMs;
    if (cutOffMs > 0)
      return Math.max(
        dueAtMs,
        this.record.lastTickMs + Math.min(Math.max(1, waitMs), cutOffMs, MAX_GRACE_MS),
      );
    const outage = outages.at(-1);
    if (!outage || outage[1] <= last.receivedAtMs) return dueAtMs;
    const graceMs = kind === 'absence' ? waitMs : Math.min(waitMs, outage[1] - outage[0], MAX_GRACE_MS);
    return Math.max(dueAtMs, outage[1] + graceMs);
  }

  /** Whether a position made between these times would have reached us, as far as ticks tell by `nowMs`. */
  wasListening(fromMs: number, toMs: number, nowMs: number, source?: ConnectedSource): boolean {
    const { lastTickMs, outages } = this.#listeningOf(source);
    if (toMs > lastTickMs && nowMs - lastTickMs > MAX_TICK_GAP_MS) return false;
    return !outages.some(([downMs, upMs]) => downMs < toMs && fromMs < upMs);
  }

  #listeningOf(source: ConnectedSource | undefined): Listening {
    return (source && this.record.sources?.[source]) || this.record;
  }
}

function afterTick({ lastTickMs, outages }: Listening, timeMs: number, upSinceMs: number): Listening {
  const wasDown = lastTickMs > 0 && upSinceMs - lastTickMs > MAX_TICK_GAP_MS;
  return {
    lastTickMs: Math.max(lastTickMs, timeMs),
    outages: wasDown ? [...outages.slice(1 - REMEMBERED_OUTAGES), [lastTickMs, upSinceMs]] : outages,
  };
}
