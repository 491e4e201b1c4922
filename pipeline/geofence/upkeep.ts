import { every } from '../concurrency/every.ts';
import { markEdits } from '../fences/edit-catalogue.ts';
import type { Stop } from '../ports/log.ts';
import type { Context } from '../stream/context.ts';
import { broadcast, packExpiry } from '../stream/signals.ts';
import { DAY_MS } from '../text/day.ts';

const EDITS_INTERVAL_MS = 500;
const RETENTION_INTERVAL_MS = 10 * 60_000;

/** Sends the signals that the geofence stage needs and that no request brings. */
export function startUpkeep(context: Context): Stop {
  const { catalogue, runtime, settings, logger } = context;
  // A process can die between saving an edit and marking it. Marking another process's edit again does no harm.
  async function markNewEdits(): Promise<void> {
    if (catalogue.markedVersion < catalogue.version) await markEdits(context);
  }
  async function expire(): Promise<void> {
    if (settings.retentionDays === undefined) return;
    await broadcast(runtime.log, packExpiry({ beforeMs: Date.now() - settings.retentionDays * DAY_MS }));
  }
  const stops = [
    every(EDITS_INTERVAL_MS, markNewEdits, logger),
    every(RETENTION_INTERVAL_MS, expire, logger),
  ];
  // Not awaited: either may be waiting for a log that is down.
  return async (): Promise<void> => void stops.map((stop) => stop());
}
