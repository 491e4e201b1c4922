import { Intake } from '../pipeline/notify/intake.ts';
import { startNotifying } from '../pipeline/notify/start-notifying.ts';
import type { Batch } from '../pipeline/ports/log.ts';
import { unpackAlerts } from '../pipeline/stream/blocks/alert-block.ts';
import { kindOf } from '../pipeline/stream/blocks/packing.ts';
import type { Context } from '../pipeline/stream/context.ts';
import { unpackErasure } from '../pipeline/stream/signals.ts';
import { STAGES } from '../pipeline/stream/stages.ts';
import type { StatelessTopology } from '../pipeline/stream/topology.ts';

/** Turns alerts into delivery records and jobs. The sending goes on beside it, so no receiver can hold it up. */
export const notify: StatelessTopology = {
  ...STAGES.notify,
  canWait: true,
  alongside: startNotifying,

  async handle({ records }: Batch, context: Context): Promise<void> {
    const intake = await Intake.open(context);
    for (const { value, offset, timeMs } of records) {
      if (!value) continue;
      const [kind, place] = [kindOf(value), { offset, timeMs }];
      if (kind === 'erasure') await intake.erase(unpackErasure(value), place);
      if (kind === 'alerts' && intake.wantsAlerts) await intake.addAlerts(unpackAlerts(value), place);
    }
    await intake.flush();
  },
};
