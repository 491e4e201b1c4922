import { packTick, type Tick } from '../blocks/signals.ts';
import type { Stop } from '../ports/log.ts';
import type { Context } from './context.ts';
import { every } from './every.ts';
import { stageLag } from './stage-lag.ts';

const TICK_INTERVAL_MS = 500;
/** A process that goes this long between turns was asleep or frozen, and took no positions meanwhile. */
const MAX_TURN_GAP_MS = 5000;
const MAX_INGEST_WAIT_MS = 4000;

/**
 * Sends the ticks that fire timers and apply edits. Each waits until the telemetry received before it has been
 * ingested, so a backlog delays timers and never sets them off.
 */
export function startTicker(context: Context): Stop {
  const { catalogue } = context;
  let upSinceMs = Date.now();
  let lastTurnMs = upSinceMs;
  let tickedVersion = Number.NaN;

  async function turn(): Promise<void> {
    if (Date.now() - lastTurnMs > MAX_TURN_GAP_MS) upSinceMs = Date.now();
    const { version } = catalogue;
    if (catalogue.hasTimers || version !== tickedVersion) {
      const timeMs = Date.now();
      if ((await stageLag(context, 'ingest', MAX_INGEST_WAIT_MS)) === 0) {
        await appendTick(context, { timeMs, upSinceMs });
        tickedVersion = version;
      }
    }
    // Not reached when the log is down, which therefore counts as an outage too.
    lastTurnMs = Date.now();
  }

  return every(TICK_INTERVAL_MS, turn, context.logger);
}

function appendTick({ runtime: { log } }: Context, tick: Tick): Promise<void> {
  const value = packTick(tick);
  const partitions = Array.from({ length: log.partitionCount('positions') }, (_, partition) => partition);
  return log.append(partitions.map((partition) => ({ topic: 'positions', partition, value, weight: 0 })));
}

/** A tick that moves no clock, so that idle workers take up an edit. */
export function wakeGeofence(context: Context): Promise<void> {
  return appendTick(context, { timeMs: 0, upSinceMs: 0 });
}
