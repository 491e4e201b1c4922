import { every } from '../concurrency/every.ts';
import type { Stop } from '../ports/log.ts';
import type { Context } from '../stream/context.ts';
import { fencesWithDestinations } from './fence-bloom-filter.ts';
import { startSending } from './sending-worker.ts';
import { sweep } from './sweep.ts';

const SWEEP_INTERVAL_MS = 15 * 60_000;

/** Starts all that runs beside the intake of alerts: the sending, and the housekeeping. */
export async function startNotifying(context: Context): Promise<Stop> {
  const { runtime, settings, catalogue, logger } = context;
  // Made now, the filter knows every fence that is deleted from here on.
  fencesWithDestinations(catalogue);
  const stopSending = await startSending(context);
  const tidy = (): Promise<void> => sweep(runtime, settings.retentionDays, Date.now());
  const stopSweeping = every(SWEEP_INTERVAL_MS, tidy, logger);
  return async () => void (await Promise.all([stopSending(), stopSweeping()]));
}
