import { every } from '../pipeline/concurrency/every.ts';
import { watchDestinations } from '../pipeline/notify/destination-watch.ts';
import { eraseDeliveries } from '../pipeline/notify/forget.ts';
import { lastLossMs } from '../pipeline/notify/former-destinations.ts';
import { NOTICES_PER_WRITE, type Notice, recordNotices } from '../pipeline/notify/intake.ts';
import { noticesOf } from '../pipeline/notify/notices.ts';
import { startSending } from '../pipeline/notify/sending-worker.ts';
import { sweep } from '../pipeline/notify/sweep.ts';
import type { Batch, Stop } from '../pipeline/ports/log.ts';
import { kindOf } from '../pipeline/stream/blocks/packing.ts';
import type { Context } from '../pipeline/stream/context.ts';
import { unpackErasure } from '../pipeline/stream/signals.ts';
import { STAGES } from '../pipeline/stream/stages.ts';
import type { StatelessTopology } from '../pipeline/stream/topology.ts';

const SWEEP_INTERVAL_MS = 15 * 60_000;

/** Turns alerts into delivery records and jobs. The sending goes on beside it, so no receiver can hold it up. */
export const notify: StatelessTopology = {
  ...STAGES.notify,
  canWait: true,

  async handle({ records }: Batch, context: Context): Promise<void> {
    const { catalogue } = context;
    const { store } = context.runtime;
    await context.syncCatalogue();
    const sources = { catalogue, store, lastLossMs: await lastLossMs(store) };
    const notices: Notice[] = [];
    const flush = (): Promise<void> => recordNotices(context, notices.splice(0), Date.now());

    for (const { value, offset, timeMs } of records) {
      if (value && kindOf(value) === 'erasure') {
        await flush();
        await eraseDeliveries(store, unpackErasure(value), { offset, timeMs });
      }
      if (!value || kindOf(value) !== 'alerts') continue;
      for (const notice of await noticesOf(value, { offset, timeMs }, sources)) {
        if (notices.push(notice) >= NOTICES_PER_WRITE) await flush();
      }
    }
    await flush();
  },

  async alongside(context: Context): Promise<Stop> {
    const { runtime, settings, catalogue, logger } = context;
    watchDestinations(catalogue);
    const stopSending = await startSending(context);
    const tidy = (): Promise<void> => sweep(runtime, settings.retentionDays, Date.now());
    const stopSweeping = every(SWEEP_INTERVAL_MS, tidy, logger);
    return async () => void (await Promise.all([stopSending(), stopSweeping()]));
  },
};
