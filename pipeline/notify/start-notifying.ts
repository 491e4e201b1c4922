import { every } from '../concurrency/every.ts';
import type { Stop } from '../ports/log.ts';
import { afterRecovery } from '../stream/after-recovery.ts';
import type { Context } from '../stream/context.ts';
import { dropOldAcknowledgements } from './acknowledgements.ts';
import { fencesWithDestinations } from './fence-bloom-filter.ts';
import { startSending } from './sending-worker.ts';
import { sweep } from './sweep.ts';

const SWEEP_INTERVAL_MS = 15 * 60_000;
/** Lets the attempts that ended while the store was away record that, before their deliveries get new jobs. */
const REQUEUE_DELAY_MS = 3000;

/** Starts all that runs beside the intake of alerts: the sending, and the housekeeping. */
export async function startNotifying(context: Context): Promise<Stop> {
  const { runtime, settings, catalogue, logger } = context;
  // Made now, the filter knows every fence that is deleted from here on.
  fencesWithDestinations(catalogue);
  const stopSending = await startSending(context);
  async function tidy(): Promise<void> {
    await sweep(runtime, settings.retentionDays, Date.now());
    if (settings.retentionDays !== undefined) await dropOldAcknowledgements(runtime);
  }
  const stopSweeping = every(SWEEP_INTERVAL_MS, tidy, logger);
  const stopRequeueing = afterRecovery(context, REQUEUE_DELAY_MS, tidy);
  return async () => void (await Promise.all([stopSending(), stopSweeping(), stopRequeueing()]));
}
