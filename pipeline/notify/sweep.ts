import type { Runtime } from '../ports/runtime.ts';
import { DAY_MS } from '../text/day.ts';
import { dropOldDeliveries } from './erasure.ts';
import { indexFormat1Deliveries } from './format-1.ts';
import { dropFormerDestinations } from './former-destinations.ts';
import { enqueue } from './queue.ts';
import { selectRecords } from './records.ts';
import { dropExpiredTallies } from './tallies.ts';

/** Housekeeping, which several processes may do at once. */
export async function sweep(
  { store, jobs }: Pick<Runtime, 'store' | 'jobs'>,
  retentionDays: number | undefined,
  nowMs: number,
): Promise<void> {
  // A process that died between saving a retry and queueing it has left a record with no job.
  for await (const records of selectRecords(store, { status: 'pending' })) await enqueue(jobs, records);
  await indexFormat1Deliveries(store);
  await dropFormerDestinations(store, nowMs);
  await dropExpiredTallies(store, nowMs);
  if (retentionDays !== undefined) await dropOldDeliveries(store, nowMs - retentionDays * DAY_MS, nowMs);
}
