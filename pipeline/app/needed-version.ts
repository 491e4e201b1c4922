import { every } from '../concurrency/every.ts';
import type { Stop } from '../ports/log.ts';
import type { Store } from '../ports/store.ts';
import { awaitBarrier, BARRIERS } from '../stream/barriers.ts';
import type { Context } from '../stream/context.ts';

/** Twice the longest that a cluster's worker goes without a checkpoint, to which a loss of Redis takes it back. */
const SETTLING_MS = 10 * 60_000;
const MAX_WAIT_MS = 60_000;
const ROW = { table: 'catalogue-versions', key: 'oldest-needed' };

/** The oldest version of the catalogue by which positions may yet be judged. Read it before the catalogue itself. */
export async function readNeededVersion(store: Store): Promise<number> {
  const [version = Number.POSITIVE_INFINITY] = await store.get(ROW.table, [ROW.key]);
  return Number(version);
}

/** At each turn, moves that version up to one whose mark every partition had passed at the turn before. */
export function trackNeededVersion(context: Context): Stop {
  const { catalogue, runtime, logger } = context;
  let passedVersion = Number.NEGATIVE_INFINITY;
  async function turn(): Promise<void> {
    const { version, markedVersion } = catalogue;
    const saved = await readNeededVersion(runtime.store);
    const needed = Number.isFinite(saved) ? Math.max(saved, passedVersion) : version;
    if (needed !== saved) await runtime.store.write([{ ...ROW, value: String(needed) }]);
    catalogue.oldestNeededVersion = needed;
    if (markedVersion > needed && (await awaitBarrier(context, BARRIERS.positionsInLogJudged, MAX_WAIT_MS)))
      passedVersion = markedVersion;
  }
  const stop = every(SETTLING_MS, turn, logger);
  // Not awaited: it may be waiting for a worker or a server.
  return async (): Promise<void> => void stop();
}
