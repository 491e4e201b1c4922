import type { OutgoingRecord } from '../ports/log.ts';
import type { Context } from '../stream/context.ts';
import { rejectionRecord } from '../stream/rejections.ts';
import type { StayBudget } from './stay-budget.ts';

/** Tells owners, in their list of rejected input, that vehicles have gone unchecked against their fences. */
export function reportUnjudged(context: Context, budget: StayBudget, nowMs: number): OutgoingRecord[] {
  return budget.takeUnjudged(nowMs).map(({ vehicleId, fence: { id, owner }, reason }) => {
    const input = JSON.stringify({ vehicleId, fenceId: id });
    const source = { origin: 'geofence', receivedAtMs: nowMs, serial: owner + input };
    return rejectionRecord(context, { reason, input, vehicleId, owner, ...source });
  });
}
