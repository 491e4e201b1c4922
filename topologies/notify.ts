import { Intake } from '../pipeline/notify/intake.ts';
import { startNotifying } from '../pipeline/notify/start-notifying.ts';
import { STAGES } from '../pipeline/stream/stages.ts';
import type { Topology } from '../pipeline/stream/topology.ts';
import { worker } from './worker.ts';

/** Turns alerts into delivery records and jobs. The sending goes on beside it, so no receiver can hold it up. */
export const notify: Topology = worker(STAGES.notify, {
  outputs: [],
  barriers: [],
  canWait: true,
  alongside: startNotifying,
  async handle({ records }, context): Promise<void> {
    const intake = await Intake.open(context);
    for (const message of records) {
      const place = { offset: message.offset, timeMs: message.timeMs };
      if (message.kind === 'erasure') await intake.erase(message.content, place);
      if (message.kind === 'alerts' && intake.wantsAlerts) await intake.addAlerts(message.unpack(), place);
    }
    await intake.flush();
  },
});
