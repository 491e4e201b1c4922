import { Intake } from '../pipeline/notify/intake.ts';
import { startNotifying } from '../pipeline/notify/start-notifying.ts';
import type { Batch, Stop } from '../pipeline/ports/log.ts';
import { startReporting } from '../pipeline/reports/report-worker.ts';
import { BARRIERS } from '../pipeline/stream/barriers.ts';
import type { Context } from '../pipeline/stream/context.ts';
import { withExpressLane } from '../pipeline/stream/express-lane.ts';
import type { PackedMessage } from '../pipeline/stream/messages.ts';
import { STAGES } from '../pipeline/stream/stages.ts';
import type { Topology } from '../pipeline/stream/topology.ts';
import { worker } from './worker.ts';

/** Turns alerts into delivery records and jobs. Messages and reports are sent beside it, so no receiver can hold it up. */
export const notify: Topology = worker(STAGES.notify, {
  outputs: [],
  barriers: [BARRIERS.historyComplete],
  canWait: true,
  async alongside(context): Promise<Stop> {
    const stops = await Promise.all([startNotifying(context), startReporting(context)]);
    return async () => void (await Promise.all(stops.map((stop) => stop())));
  },
  handle: withExpressLane('repeat', takeEvents),
});

async function takeEvents({ partition, records }: Batch<PackedMessage>, context: Context): Promise<void> {
  const intake = await Intake.open(context, partition);
  for (const message of records) {
    const place = { offset: message.offset, timeMs: message.timeMs };
    if (message.kind === 'erasure') await intake.erase(message.content, place);
    if (message.kind === 'alerts' && intake.wantsAlerts) await intake.addAlerts(message.unpack(), place);
  }
  await intake.flush();
}
